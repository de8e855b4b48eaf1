package review_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/yaml"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/test/historytest"
	"github.com/celld-exporter/celld-exporter/test/testenv"
)

const token = "T0KEN"

// startWebhook answers with a status, or never if that is 0. It returns its URL and the messages that it gets.
func startWebhook(t *testing.T, status int) (string, <-chan string) {
	messages := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Text string }
		_ = json.NewDecoder(r.Body).Decode(&body) // A test sees the empty message.
		_, _ = io.Copy(io.Discard, r.Body)
		messages <- body.Text
		if status == 0 {
			<-r.Context().Done()
			return
		}
		http.Error(w, "posted to "+r.URL.Path, status)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/hooks/" + token, messages
}

func wantMessage(t *testing.T, result testenv.Result, messages <-chan string, parts ...string) {
	t.Helper()
	if result.Code != 0 || len(messages) != 1 || strings.Contains(result.Stdout+result.Stderr, token) {
		t.Fatalf("want one message, and no token in the output; got %d messages and %+v", len(messages), result)
	}
	message := <-messages
	for _, part := range parts {
		if !strings.Contains(message, part) {
			t.Errorf("the message lacks %q:\n%s", part, message)
		}
	}
}

// sheddingDaemon watches one fleet, which needs a decision at once.
func sheddingDaemon(t *testing.T, args ...string) *testenv.Server {
	n := startNode(t, 990)
	n.shedding.Store(true)
	daemon := testenv.StartExporter(t, append(daemonArgs(t.TempDir(), n), args...)...)
	daemon.Await(t, "/api/v1/review", `"decision":"grow"`)
	return daemon
}

func TestTheCronJobsCommandDelivers(t *testing.T) {
	render := func(values string) batchv1.CronJob {
		result := testenv.Run(t, testenv.Tool(t, "helm"), "template", "celld-exporter", filepath.Join(testenv.Root(t), "deploy/helm/celld-exporter"),
			"--namespace=ops", "--show-only=templates/review-cronjob.yaml", "--set=review.enabled=true,review.webhookSecret.name=chat,"+values)
		var job batchv1.CronJob
		if err := yaml.UnmarshalStrict([]byte(result.Stdout), &job); err != nil || result.Code != 0 {
			t.Fatal(err, result.Stderr)
		}
		return job
	}
	for values, want := range map[string]string{
		"service.port=80": "--server=http://celld-exporter.ops.svc:80",
		"shards=2":        "--server=http://celld-exporter-0.celld-exporter-pods.ops.svc:10810 --server=http://celld-exporter-1.celld-exporter-pods.ops.svc:10810",
	} {
		job := render(values).Spec.JobTemplate.Spec
		pod := job.Template
		if *job.BackoffLimit != 0 || pod.Spec.RestartPolicy != "Never" {
			t.Errorf("with %s, a run that fails is repeated, and may post again", values)
		}
		if args := strings.Join(pod.Spec.Containers[0].Args, " "); !strings.HasSuffix(args, want) || pod.Labels["app.kubernetes.io/name"] == "celld-exporter" {
			t.Errorf("with %s, the pod has the labels %v and runs %s", values, pod.Labels, args)
		}
	}

	daemon := sheddingDaemon(t, "--web.external-url=https://celld.example/sizes")
	url, messages := startWebhook(t, http.StatusOK)
	container := render("review.servers={" + daemon.URL + "}").Spec.JobTemplate.Spec.Template.Spec.Containers[0]
	t.Setenv(container.Env[0].Name, url+"\n") // A Secret that was made from a file ends as the file did.
	wantMessage(t, testenv.Run(t, testenv.Binary(t), container.Args...), messages,
		"1 fleet needs a decision", "`default` Urgent. Add 1 node now: 1 → 2", "<https://celld.example/sizes/review?fleet=default")
}

func TestTheTimersServiceIsSoundAndDelivers(t *testing.T) {
	dir, analyze := t.TempDir(), testenv.Tool(t, "systemd-analyze")
	install := func(name string) string {
		unit := testenv.ReadFile(t, filepath.Join(testenv.Root(t), "deploy/systemd", name))
		return testenv.WriteFile(t, filepath.Join(dir, name), strings.ReplaceAll(unit, "/usr/local/bin/celld-exporter", testenv.Binary(t)))
	}
	service, timer := install("celld-exporter-review.service"), install("celld-exporter-review.timer")
	for _, args := range [][]string{{"verify", service, timer}, {"security", "--offline=true", "--threshold=15", service}} {
		if result := testenv.Run(t, analyze, args...); result.Code != 0 || strings.Contains(result.Stderr, "celld-exporter") {
			t.Errorf("%s: %+v", args[0], result)
		}
	}

	daemon := sheddingDaemon(t)
	url, messages := startWebhook(t, http.StatusOK)
	directive := func(pattern string) string {
		return regexp.MustCompile(`(?m)^` + pattern).FindStringSubmatch(testenv.ReadFile(t, service))[1]
	}
	if restart := directive(`Restart=(.*)`); restart != "no" {
		t.Errorf("with Restart=%s, a run that fails may post again", restart)
	}
	testenv.WriteFile(t, filepath.Join(dir, directive(`LoadCredential=(\w+):`)), url+"\n")
	t.Setenv(directive(`Environment=(\w+)=`), strings.Replace(daemon.URL, "://", "://ops:"+token+"@", 1))
	command := strings.Fields(strings.ReplaceAll(directive(`ExecStart=(.*)`), "${CREDENTIALS_DIRECTORY}", dir))
	wantMessage(t, testenv.Run(t, command[0], command[1:]...), messages, "<"+daemon.URL+"/review?fleet=default|")
}

func TestAWebhookThatFailsIsReportedWithoutItsURL(t *testing.T) {
	t.Parallel()
	dir := pastDay(t, time.Now(), "chat")
	refusing, _ := startWebhook(t, http.StatusForbidden)
	hanging, _ := startWebhook(t, 0)
	for _, test := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"--post-to", refusing, "--exit-code"}, 1, "403 Forbidden"},
		{[]string{"--post-to", hanging}, 1, "did not answer in time"},
		{[]string{"--post-to", "http://" + testenv.FreeAddress(t) + "/" + token}, 1, "connection refused"},
		{[]string{"--post-to", strings.TrimPrefix(refusing, "http://")}, 2, "starts with https://"},
		{[]string{"--post-to", ""}, 2, "the value is empty"},
		{[]string{refusing}, 2, "unexpected argument"},
	} {
		result := runReview(t, append([]string{"--data-dir", dir, "--log.level=debug"}, test.args...)...)
		if result.Code != test.code || !strings.Contains(result.Stderr, test.want) || strings.Contains(result.Stdout+result.Stderr, token) ||
			strings.Contains(result.Stdout, "Fleet review") != (test.code == 1) {
			t.Errorf("%v: want exit %d and %q, got %+v", test.args, test.code, test.want, result)
		}
	}
}

func TestCIGetsAnExitCodeAndAPatchForEachFleet(t *testing.T) {
	t.Parallel()
	dir, patches := t.TempDir(), filepath.Join(t.TempDir(), "patches")
	store := historytest.Open(t, dir)
	for name, cells := range map[string]uint64{"large": 1200, "../small_": 4000, "right": 3400} {
		f := historytest.New(store, name, time.Now().Add(-day), 5, cells)
		f.Spec.Owner = fleet.Owner{Resource: "statefulsets.apps/chat", Path: "spec.replicas", ManagedBy: "Argo CD"}
		f.Run(day)
	}
	if err := store.Close(); err != nil {
		t.Fatal(err)
	}
	args := []string{"--data-dir", dir, "--period=1d", "--exit-code", "--patch-dir", patches}
	if result := runReview(t, append(args, "--fleet=right")...); result.Code != 0 {
		t.Errorf("with no decision: %+v", result)
	}
	if result := runReview(t, args...); result.Code != 3 || result.Stderr != "" || !strings.Contains(result.Stdout, "5 → 2") {
		t.Errorf("with decisions: %+v", result)
	}
	// A patch removes one node, however many are to go.
	wants := map[string]string{"kustomization.yaml": "kind: Component", "prod_%2E%2E%2Fsmall%5F.yaml": "value: 6\n", "prod_large.yaml": "value: 4\n"}
	files, _ := os.ReadDir(patches)
	for _, file := range files {
		if text := testenv.ReadFile(t, filepath.Join(patches, file.Name())); len(files) != len(wants) || !strings.Contains(text, wants[file.Name()]) || wants[file.Name()] == "" {
			t.Errorf("%s, one of %d files, holds %s", file.Name(), len(files), text)
		}
	}
	if len(files) == 0 {
		t.Error("no patch was written")
	}
}

// The webhook is as strict as Discord's and Google Chat's together.
func TestAServerThatIsDownIsNamedFirstAndTheRestIsPostedOnce(t *testing.T) {
	t.Parallel()
	n, fleets := startNode(t, 990), ""
	n.shedding.Store(true)
	for i := range 16 {
		fleets += fmt.Sprintf("- {name: rooms-%d, targets: [%q], resources: {maxResidentCells: 1000, idleEviction: true}, costPerNodeHour: 1, currency: '@channel'}\n", i, n.address)
	}
	daemon, _ := startFleets(t, fleets)
	daemon.Await(t, "/api/v1/review?decisions=true", `"perMonth":11680`)
	messages := make(chan string, 10)
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Text string }
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&body); err != nil || utf8.RuneCountInString(body.Text) > 2000 {
			http.Error(w, "refused", http.StatusBadRequest)
			return
		}
		messages <- body.Text
	}))
	defer hook.Close()

	down := testenv.FreeAddress(t)
	result := runReview(t, "--server", daemon.URL, "--server", down, "--post-to", hook.URL)
	if result.Code != 1 || len(messages) != 1 {
		t.Fatalf("want exit 1 and one message; got %d messages and %+v", len(messages), result)
	}
	message := <-messages
	for _, text := range []string{result.Stdout, message} {
		if gap := strings.Index(text, down); gap < 0 || gap > strings.Index(text, "rooms-0") {
			t.Errorf("want %s named before the first fleet:\n%s", down, text)
		}
	}
	if !strings.Contains(message, "more decisions") || strings.Contains(regexp.MustCompile("`[^`]*`").ReplaceAllString(message, ""), "@") {
		t.Errorf("want a count of the rest, and no mention:\n%s", message)
	}
}
