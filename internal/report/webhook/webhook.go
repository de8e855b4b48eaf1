// Package webhook posts a message to a Slack-style incoming webhook. Whoever
// has a webhook's URL can post to it, so no error here repeats any part of it.
package webhook

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf16"

	"github.com/celld-exporter/celld-exporter/internal/input"
)

// Webhook is somewhere to post.
type Webhook struct{ url string }

// New takes a webhook's URL, or the name of a file that holds it.
func New(urlOrFile string) (*Webhook, error) {
	if urlOrFile == "" {
		return nil, errors.New("the value is empty; give the webhook's URL, or a file that holds it")
	}
	text, problem := urlOrFile, "the value is not a URL"
	if !strings.Contains(urlOrFile, "://") {
		content, err := input.ReadFile(urlOrFile, input.SecretLimit)
		if err != nil {
			// The name is left out, since it may be a URL that lacks its scheme.
			return nil, fmt.Errorf("the value is neither a URL that starts with https:// nor a file that can be read: %w", errors.Unwrap(err))
		}
		text, problem = content, "the file must hold one URL and nothing else,"
	}
	text = strings.TrimSpace(text)
	if _, err := input.ParseSecretURL(text); err != nil || strings.Contains(text, " ") {
		return nil, fmt.Errorf("%s such as https://chat.example.com/hooks/TOKEN", problem)
	}
	return &Webhook{text}, nil
}

// Post sends a message, and waits for the answer until ctx ends. It tries only
// once, because a message whose answer was lost may still have been shown.
func (w *Webhook) Post(ctx context.Context, message Markup) error {
	// Text always encodes. Google Chat refuses a message with any key that it does not know.
	body, _ := json.Marshal(map[string]Markup{"text": message})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url, bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's URL is not valid")
	}
	request.Header.Set("Content-Type", "application/json")
	// A redirect would turn the POST into a GET, which could succeed with nothing posted.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	defer response.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(response.Body, longestAnswer)) // The status is enough without it.
	answer := strings.TrimSpace(string(said))
	switch {
	case response.StatusCode/100 != 2:
		return fmt.Errorf("the webhook answered %d %s%s", response.StatusCode, http.StatusText(response.StatusCode), w.errorCode(answer))
	case refuses(answer):
		return fmt.Errorf("the webhook answered %d, but its answer says that the message was not posted%s", response.StatusCode, w.errorCode(answer))
	}
	return nil
}

// longestAnswer has room for a chat that sends the message back.
const longestAnswer = 1 << 20

// complaint is what a refusal in words has, such as that of Teams. A whole page is a proxy's login, or the wrong URL.
var complaint = regexp.MustCompile(`(?i)error|fail|invalid|denied|refus|reject|required|forbidden|unauthori|bad (payload|request)|not (found|allowed)|too (long|large|many)|<html`)

// refuses reports whether the body of an answer with a status of success says otherwise.
func refuses(answer string) bool {
	var fields struct {
		OK, Success                  *bool
		Error, Errors, ErrCode, Code json.RawMessage
	}
	if !strings.HasPrefix(answer, "{") || json.Unmarshal([]byte(answer), &fields) != nil {
		return complaint.MatchString(answer) || slackError.MatchString(answer)
	}
	fault := func(value json.RawMessage) bool {
		return !slices.Contains([]string{"", "null", "false", "0", "200", "ok", "[]", "{}"}, strings.Trim(string(value), `"`))
	}
	return fields.OK != nil && !*fields.OK || fields.Success != nil && !*fields.Success ||
		slices.ContainsFunc([]json.RawMessage{fields.Error, fields.Errors, fields.ErrCode, fields.Code}, fault)
}

// withoutAddress gives the cause of a failed request. Go's own errors quote the URL or its host.
func withoutAddress(err error) error {
	var errno syscall.Errno
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("the webhook did not answer in time, so the message may not have been posted")
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case errors.As(err, new(*net.DNSError)):
		return errors.New("the webhook's host name could not be resolved")
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return errors.New("the webhook's certificate is not trusted, or is for another host")
	case errors.As(err, &errno):
		return fmt.Errorf("the webhook could not be reached: %w", errno)
	}
	return errors.New("the webhook gave no valid answer; check the scheme and port of its URL")
}

// slackError is how Slack says what went wrong, as in "channel_is_archived".
var slackError = regexp.MustCompile(`^[a-z]+(_[a-z]+)+$`)

// errorCode returns a body that is only such a code. Any other might quote the URL.
func (w *Webhook) errorCode(answer string) string {
	if len(answer) < 100 && slackError.MatchString(answer) && !strings.Contains(w.url, answer) {
		return " (" + answer + ")"
	}
	return ""
}

// Markup is a message, or part of one, in Slack's format.
type Markup string

// longestMessage is Discord's limit, which is the lowest of the chats that take Slack's format.
const longestMessage = 2000

// Fits reports whether a message is short enough to post. Chats count characters as UTF-16 does.
func (m Markup) Fits() bool { return len(utf16.Encode([]rune(string(m)))) <= longestMessage }

// plainWord is a word that no chat takes for a mention, a link, an emoji or a style.
var plainWord = regexp.MustCompile(`^[("]?(?:[\pL\pN\p{Sc}→%+'/-]|\pN[.,:]\pN)*[)".,;:]*$`)

// Text is sentences, which may hold what a user wrote, such as a note or a currency.
// Each word that a chat might act on is set as a [Literal], so that no caller has to know whose words are whose.
func Text(sentences string) Markup {
	all := strings.Split(sentences, " ")
	for i, word := range all {
		if !plainWord.MatchString(word) {
			bare := strings.TrimRight(word, ".,;")
			all[i] = string(Literal(bare)) + word[len(bare):]
		}
	}
	return Markup(strings.Join(all, " "))
}

// Bold is [Text] in bold.
func Bold(words string) Markup { return "*" + Text(words) + "*" }

// Literal sets text as code, since the format has no escape for *, _ or @channel.
// Nothing is left in it that could end the code or the line.
func Literal(text string) Markup {
	return "`" + escape(strings.Map(func(r rune) rune {
		switch {
		case r == '`':
			return '\''
		case !unicode.IsGraphic(r):
			return ' '
		}
		return r
	}, text)) + "`"
}

// Verbatim reports whether every chat shows a [Literal] of the text exactly as it is.
func Verbatim(text string) bool { return string(Literal(text)) == "`"+text+"`" }

// Link leads to a URL.
func Link(url, words string) Markup {
	return "<" + escape(strings.ReplaceAll(url, "|", "%7C")) + "|" + Text(words) + ">"
}

func escape(text string) Markup {
	return Markup(strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text))
}
