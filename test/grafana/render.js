// Prints what a user would see in some panels of a dashboard, as JSON. Prometheus answers the
// queries, and @grafana/data does the joins, overrides, mappings, units, colours and links.
// What Grafana's server and data source do is imitated here: variables, legends and data frames.
//
//   node render.js PROMETHEUS_URL < views.json

const fs = require('node:fs');
const { JSDOM } = require('jsdom');

// The library expects a browser.
const { window } = new JSDOM('', { url: 'http://localhost/' });
for (const name of ['window', 'document', 'navigator']) {
  Object.defineProperty(globalThis, name, { value: window[name], configurable: true });
}
console.info = () => {}; // One of its dependencies prints a greeting.
const grafana = require('@grafana/data');
const { lastValueFrom } = require('rxjs');

const theme = grafana.createTheme();
grafana.standardTransformersRegistry.setInit(() =>
  [grafana.standardTransformers.mergeTransformer, grafana.standardTransformers.organizeFieldsTransformer]
    .map((transformation) => ({ id: transformation.id, name: transformation.name, transformation })));

const property = (id) => ({
  id, name: id, path: id.replace('custom.', ''), isCustom: id.startsWith('custom.'),
  process: grafana.identityOverrideProcessor, shouldApply: () => true,
});
const fieldConfigRegistry = new grafana.FieldConfigOptionsRegistry(() =>
  ['unit', 'decimals', 'noValue', 'color', 'thresholds', 'mappings', 'links', 'custom.hidden', 'custom.cellOptions'].map(property));

function interpolate(query, { job, cluster, namespace, fleet }) {
  const pattern = (value) => (value ? grafana.escapeRegex(value) : '.*');
  const values = {
    $job: job, $cluster: pattern(cluster), $namespace: pattern(namespace), '${fleet:regex}': pattern(fleet), '${fleet:raw}': fleet,
    $__interval: '5s', $__rate_interval: '1m', $__range: '3s',
    '1m]': '1s]', // The week's minutes last a second.
  };
  return query.replace(/\$\{[\w:]+\}|\$\w+|1m]/g, (name) => values[name]);
}

async function ask(target, view, time) {
  const body = new URLSearchParams({ query: interpolate(target.expr, view), time });
  const answer = await (await fetch(`${process.argv[2]}/api/v1/query`, { method: 'POST', body })).json();
  if (answer.status !== 'success') {
    throw new Error(`${answer.error} in ${body.get('query')}`);
  }
  return answer.data.result;
}

// A table has a field for each label that some series has, even with no rows.
function tableFrame(samples, refId, queries) {
  const labels = [...new Set(samples.flatMap((s) => Object.keys(s.metric)))].sort();
  return grafana.createDataFrame({ refId, fields: [
    { name: 'Time', type: 'time', values: samples.map((s) => s.value[0] * 1000) },
    ...labels.map((name) => ({ name, type: 'string', values: samples.map((s) => s.metric[name] ?? '') })),
    { name: queries > 1 ? `Value #${refId}` : 'Value', type: 'number', values: samples.map((s) => Number(s.value[1])) },
  ] });
}

function seriesFrame({ metric, value }, { refId, legendFormat = '' }) {
  const displayNameFromDS = legendFormat.replace(/\{\{(\w+)\}\}/g, (_, label) => metric[label] ?? '').replace(/ +/g, ' ').trim();
  return grafana.createDataFrame({ refId, fields: [{ name: 'Value', type: 'number', values: [Number(value[1])], config: { displayNameFromDS } }] });
}

// replaceVariables fills in a link's row. It drops the variables that only carry the dashboard's own state along.
function replaceVariables(text, scopedVars, defaultFormat) {
  const { frame, field, rowIndex } = scopedVars.__dataContext.value;
  return text.replace(/\$\{(\w+:queryparam|__url_time_range)\}&?/g, '').replace(/&$/, '')
    .replace(/\$\{(?:__value\.raw|__data\.fields\.(\w+))(?::(\w+))?\}/g, (_, name, format) => {
      const value = name ? grafana.getFieldDisplayValuesProxy({ frame, rowIndex })[name] : field.values[rowIndex];
      return { raw: String, percentencode: encodeURIComponent, uriencode: encodeURI }[format ?? defaultFormat](value);
    });
}

function shown(display, coloured) {
  const colour = ['red', 'orange', 'green', 'blue', 'gray'].find((name) => theme.visualization.getColorByName(name) === display.color);
  return grafana.formattedValueToString(display).trim() + (coloured && colour ? ` [${colour}]` : '');
}

function tableRows(frame, panel) {
  const fields = frame.fields.filter((field) => !field.config.custom.hidden);
  const title = (field) => grafana.getFieldDisplayName(field, frame);
  const sortBy = fields.find((field) => title(field) === panel.options.sortBy[0].displayName);
  const rank = (row) => sortBy.values[row] ?? -1;
  const order = [...Array(frame.length).keys()].sort((a, b) => rank(b) - rank(a));
  return order.map((row) => Object.fromEntries(fields.map((field) => {
    const text = shown(field.display(field.values[row]), field.config.custom.cellOptions?.type === 'color-text');
    const links = text ? field.getLinks({ valueRowIndex: row }) : []; // An empty cell has nothing to click.
    return [title(field), text + links.map((link) => ` <${link.href}>`).join('')];
  })));
}

// render gives a table's rows, a stat's one value, or the present value of each series of a chart.
async function render(panel, view) {
  const time = Date.now() / 1000;
  const answers = await Promise.all(panel.targets.map((target) => ask(target, view, time)));
  const frames = panel.targets.flatMap((target, i) => (target.format === 'table'
    ? tableFrame(answers[i], target.refId, answers.length)
    : answers[i].map((sample) => seriesFrame(sample, target))));
  const { fieldConfig } = panel;
  if (fieldConfig.defaults.thresholds) {
    fieldConfig.defaults.thresholds.steps[0].value = -Infinity; // JSON has null for it.
  }
  const data = grafana.applyFieldOverrides({
    data: await lastValueFrom(grafana.transformDataFrame(panel.transformations ?? [], frames)),
    fieldConfig, fieldConfigRegistry, replaceVariables, theme,
  });
  switch (panel.type) {
    case 'table':
      return data.flatMap((frame) => tableRows(frame, panel));
    case 'stat':
      return grafana.getFieldDisplayValues({ data, fieldConfig, reduceOptions: panel.options.reduceOptions, replaceVariables: String, theme })
        .map(({ display }) => ({ Value: shown(display, panel.options.colorMode !== 'none') }));
    default:
      return data.map(({ fields: [field] }) => ({
        Legend: field.config.displayNameFromDS, Value: shown(field.display(field.values[0]), panel.type === 'state-timeline'),
      }));
  }
}

async function main() {
  const screens = [];
  for (const view of JSON.parse(fs.readFileSync(0, 'utf8'))) {
    const screen = {};
    for (const panel of JSON.parse(fs.readFileSync(view.file, 'utf8')).panels.filter((p) => p.targets)) {
      screen[panel.title] = { type: panel.type, rows: await render(panel, view) };
    }
    screens.push(screen);
  }
  console.log(JSON.stringify(screens));
}

main();
