package input

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const secret = "S3CR3T"

func TestURLsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"localhost:9090":                       "http://localhost:9090",
		" HTTPS://ops.example/celld\n":         "https://ops.example/celld",
		"u:S3CR3T@[::1]:9090":                  "http://[::1]:9090",
		"http://S3CR3T@host/a%40b?k=S3CR3T#no": "http://host/a%40b",
		"http://u:S3%2FCR3T@host":              "http://host",
		"http://u:S3@CR3T@host":                "http://host",
	} {
		if got, err := ParseURL(typed); err != nil || ShowURL(got) != want {
			t.Errorf("%q: got %v, %v, want %s", typed, got, err, want)
		}
	}
}

func TestAMalformedURLIsRefusedAndNotRepeated(t *testing.T) {
	for _, typed := range []string{
		"", "/S3CR3T", "http://u:S3CR3T/x@host", "http://u:12/S3CR3T@host", "http://u:?S3CR3T@host", "http://u:1#S3CR3T@host",
		"http://S3CR3T/x@host", "http://u:S3CR3T", "http:/u:S3CR3T@host", "http:/S3CR3T", "S3CR3T://host", "http://host:99999/S3CR3T",
		"http://u:S3CR3T%zz@host", "http://host/S3CR3T%", "http://host/\x00?S3CR3T", "http://[S3CR3T]/",
	} {
		if _, err := ParseURL(typed); err == nil || strings.Contains(strings.ToUpper(err.Error()), secret) {
			t.Errorf("%q: got %v", typed, err)
		}
	}
}

func TestNoPasswordIsEverShown(t *testing.T) {
	noise := rapid.StringOfN(rapid.RuneFrom([]rune(`/?#@:%[]\ 1a`)), 0, 4, -1)
	rapid.Check(t, func(t *rapid.T) {
		typed := "http://u:" + noise.Draw(t, "before") + secret + noise.Draw(t, "after") + "@host/path"
		address, err := ParseURL(typed)
		shown := fmt.Sprint(err)
		if err == nil {
			shown = ShowURL(address)
		}
		if strings.Contains(shown, secret) {
			t.Fatalf("%q is shown as %s", typed, shown)
		}
	})
}

func TestASecretURLNeedsItsSchemeAndMayHaveAnAtSign(t *testing.T) {
	if _, err := ParseSecretURL("https://chat.example/hook/a@b/c"); err != nil {
		t.Error(err)
	}
	if _, err := ParseSecretURL("chat.example/hook"); err == nil {
		t.Error("a URL with no scheme was taken")
	}
}

func TestFilesAreReadAsTextUpToTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for saved, wantErr := range map[string]error{
		"abcd": nil, "\ufeffabcd": nil, "\xff\xfea\x00b\x00c\x00d\x00": nil, "abcde": ErrTooLarge,
	} {
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadRegularFile(path, 4); !errors.Is(err, wantErr) || err == nil && got != "abcd" {
			t.Errorf("%q: got %q, %v", saved, got, err)
		}
	}
}

func TestAFileWithoutEndIsRefused(t *testing.T) {
	_, err := ReadFile("/dev/zero", SecretLimit)
	if inFile, ok := errors.AsType[*fs.PathError](err); !ok || !errors.Is(inFile.Err, ErrTooLarge) || !strings.Contains(err.Error(), "64 KiB") {
		t.Errorf("got %v", err)
	}
	if err := CheckSize(SecretLimit, "", "/dev/null", "missing", "/dev/zero"); !errors.Is(err, ErrTooLarge) {
		t.Errorf("CheckSize: got %v", err)
	}
}

func TestAPipeIsReadOnlyWhereOnceIsEnough(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	fmt.Fprint(w, "text")
	w.Close()
	path := fmt.Sprint("/dev/fd/", r.Fd())
	if _, err := ReadRegularFile(path, 10); !errors.Is(err, ErrNotRegular) {
		t.Errorf("ReadRegularFile: got %v", err)
	}
	if err := CheckSize(10, path); err != nil {
		t.Errorf("CheckSize: got %v", err)
	}
	if got, err := ReadFile(path, 10); got != "text" || err != nil {
		t.Errorf("ReadFile: got %q, %v", got, err)
	}
}
