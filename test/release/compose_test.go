package release_test

import (
	"encoding/json"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/celld-exporter/celld-exporter/test/testenv"
)

type project struct {
	Name     string
	Services map[string]service
}

type service struct {
	Command     []string
	Environment map[string]string
	Volumes     []struct{ Type, Source, Target string }
	Ports       []struct {
		HostIP string `json:"host_ip"`
		Target int
	}
}

func readCompose(t *testing.T, mode string) (p project) {
	t.Helper()
	t.Setenv("CELLD_MODE", mode)
	resolved := run(t, inRepository(t, "deploy/compose"), testenv.Tool(t, "docker-compose"), "--env-file", os.DevNull, "config", "--format", "json")
	if err := json.Unmarshal([]byte(resolved), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

// onHost turns a path in the container into the mounted one, which must exist. In a named volume it is empty.
func (s service) onHost(t *testing.T, path string) string {
	t.Helper()
	for _, volume := range s.Volumes {
		rest, under := strings.CutPrefix(path+"/", volume.Target+"/")
		if !under {
			continue
		}
		if volume.Type != "bind" {
			return ""
		}
		mounted := filepath.Join(volume.Source, rest)
		if matches, _ := filepath.Glob(mounted); len(matches) == 0 {
			t.Fatalf("%s would be %s, which does not exist", path, mounted)
		}
		return mounted
	}
	t.Fatalf("%s is under no mount", path)
	return ""
}

// find returns what a pattern's group matches in a mounted file.
func (s service) find(t *testing.T, path, pattern string) string {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(testenv.ReadFile(t, s.onHost(t, path)))
	if match == nil {
		t.Fatalf("nothing in %s matches %s", path, pattern)
	}
	return match[1]
}

func (s service) configFile() string { return strings.TrimPrefix(s.Command[0], "--config.file=") }

func TestComposeMountsWhatItNamesAndPublishesOnLoopback(t *testing.T) {
	services := readCompose(t, "").Services
	if names := slices.Sorted(maps.Keys(services)); !slices.Equal(names, []string{"alertmanager", "celld-exporter", "grafana", "prometheus"}) {
		t.Errorf("the services are %v", names)
	}
	for name, s := range services {
		for _, volume := range s.Volumes {
			s.onHost(t, volume.Target)
		}
		for _, setting := range slices.AppendSeq(s.Command, maps.Values(s.Environment)) {
			if value := setting[strings.Index(setting, "=")+1:]; strings.HasPrefix(value, "/") {
				s.onHost(t, value)
			}
		}
		for _, port := range s.Ports {
			if port.HostIP != "127.0.0.1" {
				t.Errorf("%s publishes port %d beyond loopback", name, port.Target)
			}
		}
	}
}

func TestComposeServicesFindTheirFilesAndEachOther(t *testing.T) {
	services := readCompose(t, "").Services
	prometheus, alertmanager, grafana := services["prometheus"], services["alertmanager"], services["grafana"]

	prometheus.onHost(t, prometheus.find(t, prometheus.configFile(), `rule_files:\s+- (\S+)`))
	template := alertmanager.find(t, alertmanager.configFile(), `templates:\s+- (\S+)`)
	alertmanager.onHost(t, filepath.Join(filepath.Dir(alertmanager.configFile()), template))
	grafana.onHost(t, grafana.find(t, "/etc/grafana/provisioning/dashboards/celld.yml", `\spath: (\S+)`)+"/*.json")

	for name, address := range map[string]string{
		"alertmanager":   prometheus.find(t, prometheus.configFile(), `(?s)alertmanagers:.*?targets: \["(.*?)"`),
		"celld-exporter": prometheus.find(t, prometheus.configFile(), `(?s)job_name: celld-exporter.*?targets: \["(.*?)"`),
		"prometheus":     grafana.find(t, "/etc/grafana/provisioning/datasources/prometheus.yml", `url: http://(\S+)`),
	} {
		if want := net.JoinHostPort(name, strconv.Itoa(services[name].Ports[0].Target)); address != want {
			t.Errorf("%s is looked for at %s, and is at %s", name, address, want)
		}
	}
}

func TestComposeKeepsSimulatedDataApartFromReal(t *testing.T) {
	demo, serve := readCompose(t, ""), readCompose(t, "serve")
	if demo.Name == serve.Name {
		t.Errorf("both modes are the project %s, so they share volumes", demo.Name)
	}
	for want, p := range map[string]project{"demo": demo, "serve": serve} {
		if got := p.Services["celld-exporter"].Command; !slices.Equal(got, []string{want}) {
			t.Errorf("the project %s runs %v, want %s", p.Name, got, want)
		}
	}
}

func TestComposeConfiguresTheExporterThroughItsRealVariables(t *testing.T) {
	exporter := readCompose(t, "serve").Services["celld-exporter"]
	help := run(t, "", testenv.Binary(t), "serve", "--help")
	for name := range exporter.Environment {
		if !strings.Contains(help, "$"+name+")") {
			t.Errorf("serve does not read %s", name)
		}
	}
	// Prometheus is in another container, so the default of loopback would not do.
	if got, want := exporter.Environment[listenVariable], ":"+strconv.Itoa(exporter.Ports[0].Target); got != want {
		t.Errorf("it listens on %q, want %q", got, want)
	}

	// The example's limits are tried as a user would: uncommented.
	example := testenv.ReadFile(t, exporter.onHost(t, exporter.Environment["CELLD_EXPORTER_CONFIG_FILE"]))
	example = strings.NewReplacer("# resources:", "resources:", "#   ", "  ", "host.docker.internal:8081", testenv.FreeAddress(t)).Replace(example)
	file := testenv.WriteFile(t, filepath.Join(t.TempDir(), "config.yml"), example)
	if settings := run(t, "", testenv.Binary(t), "check", "--config.file", file); !strings.Contains(settings, "8Gi") {
		t.Errorf("check does not show the example's limits:\n%s", settings)
	}
}
