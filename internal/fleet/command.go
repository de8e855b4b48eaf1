package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"text/template"

	"al.essio.dev/pkg/shellescape"
)

// CommandFor returns the owner's command for a change of size.
func (o Owner) CommandFor(r Request) (string, error) {
	parsed, err := template.New("command").Parse(o.Command)
	if err != nil {
		return "", err
	}
	return render(parsed, r)
}

// unsafeAction matches the actions that could repeat or grow without bound, since
// validating a template runs it, or that would rewrite a name and so undo its quoting.
var unsafeAction = regexp.MustCompile(`\{\{(?:"(?:[^"\\]|\\.)*"|[^"}])*?\b(range|template|block|print|printf|println|html|js|urlquery|slice)\b`)

func validateTemplate(text string) error {
	if action := unsafeAction.FindStringSubmatch(text); action != nil {
		return fmt.Errorf("command may use values, if and comparisons, and not %s", action[1])
	}
	const allowed = "command may use {{.To}}, {{.From}}, {{.Fleet}} and {{.Namespace}}: %w"
	parsed, err := template.New("command").Parse(text)
	if err != nil {
		return fmt.Errorf(allowed, err)
	}
	up, upErr := render(parsed, Request{"prod", "chat", 2, 3})
	down, downErr := render(parsed, Request{"prod", "chat", 2, 1})
	if err := cmp.Or(upErr, downErr); err != nil {
		return fmt.Errorf(allowed, err)
	}
	if up == down {
		return errors.New("command is the same for every size; put {{.To}} where the new size goes")
	}
	return nil
}

// name prints between marks, for quoteNames to find. No name holds the mark, which is not printable.
type name string

const mark = "\x00"

func (n name) String() string { return mark + string(n) + mark }

type templateValues struct {
	Namespace, Fleet name
	From, To         int
}

func render(parsed *template.Template, r Request) (string, error) {
	var marked strings.Builder
	err := parsed.Execute(&marked, templateValues{name(r.Namespace), name(r.Fleet), r.From, r.To})
	return strings.TrimSpace(quoteNames(marked.String())), err
}

// quoteNames quotes each marked name for the shell. Where the template has put
// quotes of its own round a name, it steps out of them and back in.
func quoteNames(marked string) string {
	var command strings.Builder
	open := ""
	for i, part := range strings.Split(marked, mark) {
		if i%2 == 0 {
			open = openQuote(open, part)
		} else if quoted := shellescape.Quote(part); quoted != part {
			part = open + quoted + open
		}
		command.WriteString(part)
	}
	return command.String()
}

// openQuote returns the quote that is open after text, given the one open before it.
func openQuote(open, text string) string {
	for i := 0; i < len(text); i++ {
		switch c := text[i : i+1]; {
		case c == `\` && open != "'":
			i++
		case c == open:
			open = ""
		case open == "" && (c == "'" || c == `"`):
			open = c
		}
	}
	return open
}
