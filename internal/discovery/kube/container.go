package kube

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

const (
	listenFlag = "--internal-listen"
	// defaultPort is only a convention of celld's docs, but every known deployment keeps it.
	defaultPort = 8081
)

// container keeps nothing of a command or an environment but celld's own settings.
type container struct {
	name   string
	limits amounts
	ports  []corev1.ContainerPort
	// listen is the value of --internal-listen.
	listen string
	// variables are in rising order of precedence, and all beat envFrom.
	variables []variable
	envFrom   []corev1.EnvFromSource
}

var (
	listenArgument = regexp.MustCompile(listenFlag + `(?:=|[\s\\]+)["']?([^\s;]+)`)
	assignment     = regexp.MustCompile(`\b(CELLD_\w+)=([^\s;]*)`)
	comment        = regexp.MustCompile(`(?m)^\s*#.*$`)
	// substitution matches Kubernetes' $(NAME), and a shell's $NAME, ${NAME} and ${NAME:-default}.
	substitution = regexp.MustCompile(`\$\((\w+)\)|\$(\w+)|\$\{(\w+)(?::?-([^}]*))?\}`)
)

// commandLine joins the command and its arguments, so that a flag reads the same in a list and in a script.
func commandLine(c *corev1.Container) string {
	return strings.Join(slices.Concat(c.Command, c.Args), " ")
}

func trimContainer(c *corev1.Container) container {
	trimmed := container{name: c.Name, limits: amountsOf(c.Resources.Limits), ports: c.Ports, envFrom: c.EnvFrom}
	for _, v := range c.Env {
		if isCelldSetting(v.Name) {
			trimmed.variables = append(trimmed.variables, variable{v.Name, expand(v.Value, c.Env, false), "env", v.ValueFrom})
		}
	}
	line := commandLine(c)
	if !strings.Contains(line, listenFlag) && !strings.Contains(line, "CELLD_") {
		return trimmed
	}
	line = comment.ReplaceAllString(line, "")
	if match := listenArgument.FindStringSubmatch(line); match != nil {
		trimmed.listen = shellWord(match[1], c.Env, true)
	}
	for _, match := range assignment.FindAllStringSubmatch(line, -1) {
		if isCelldSetting(match[1]) {
			// envFrom may set what a script gives a default for. A wrong guess at a port does no harm, but one at a limit does.
			value := shellWord(match[2], c.Env, len(c.EnvFrom) == 0 || match[1] == listenVariable)
			trimmed.variables = append(trimmed.variables, variable{strings.Clone(match[1]), value, "command", nil})
		}
	}
	return trimmed
}

func shellWord(word string, env []corev1.EnvVar, useDefaults bool) string {
	return strings.Clone(expand(strings.NewReplacer(`"`, "", "'", "").Replace(word), env, useDefaults))
}

// expand fills in variables that the container sets literally, and leaves the rest as they are.
func expand(text string, env []corev1.EnvVar, useDefaults bool) string {
	return substitution.ReplaceAllStringFunc(text, func(whole string) string {
		match := substitution.FindStringSubmatch(whole)
		for _, v := range slices.Backward(env) {
			if v.Name == cmp.Or(match[1], match[2], match[3]) {
				return cmp.Or(v.Value, whole)
			}
		}
		if useDefaults {
			return cmp.Or(match[4], whole)
		}
		return whole
	})
}

// port returns the port of celld's internal listener, and where that came from.
func (c *container) port(hint string, env environment) (port int, source string) {
	type candidate struct {
		port   int
		source string
	}
	candidates := []candidate{
		{cmp.Or(portOf(hint), c.portNamed(hint)), "annotation " + portAnnotation},
		{portOf(c.listen), "the pod's " + listenFlag},
		{portOf(env[listenVariable].value), env[listenVariable].source},
		{c.portNamed("internal"), `the pod's port named "internal"`},
		{c.portNamed("peer"), `the pod's port named "peer"`},
		{defaultPort, "celld's convention"},
	}
	first := slices.IndexFunc(candidates, func(c candidate) bool { return c.port != 0 })
	port, source = candidates[first].port, candidates[first].source
	if hint != "" && first > 0 {
		source += "; annotation " + portAnnotation + " is ignored, as " + strconv.Quote(hint) + " is no port"
	}
	return port, source
}

func (c *container) portNamed(name string) int {
	for _, port := range c.ports {
		if name != "" && port.Name == name {
			return int(port.ContainerPort)
		}
	}
	return 0
}

// portOf returns the port that ends an address, or 0.
func portOf(address string) int {
	port, err := strconv.ParseUint(address[strings.LastIndexByte(address, ':')+1:], 10, 16)
	if err != nil {
		return 0
	}
	return int(port)
}
