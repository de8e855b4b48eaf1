package discovery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/config"
	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/input"
)

const (
	// lookupTimeout leaves a resolver the time to give up on one server and ask the next.
	lookupTimeout = 15 * time.Second
	// refreshTimeout is shorter, because a person or the first poll is waiting.
	refreshTimeout = 5 * time.Second

	fileInterval = time.Second
	// settleTime is how long a changed file must stay as it is. Half of a YAML list is a valid list.
	settleTime = 500 * time.Millisecond

	minDNSInterval, maxDNSInterval = time.Second, 30 * time.Second
)

// sourceID is one of a fleet's DNS names or patterns of target files.
type sourceID struct {
	fleet   fleet.ID
	name    config.Address
	pattern string
}

func (id sourceID) isFile() bool   { return id.pattern != "" }
func (id sourceID) String() string { return cmp.Or(id.pattern, id.name.String()) }

func sourcesOf(entry config.Entry) []sourceID {
	var ids []sourceID
	for _, name := range entry.DNS {
		ids = append(ids, sourceID{fleet: entry.ID, name: name})
	}
	for _, pattern := range entry.TargetFiles {
		ids = append(ids, sourceID{fleet: entry.ID, pattern: pattern})
	}
	return ids
}

// answer is the outcome of one lookup. One that failed may still have some nodes, and one that worked may have none.
type answer struct {
	nodes   []config.Address
	failure string
	// invalid is true when a file is there, but cannot be used.
	invalid bool
}

func (a answer) equal(other answer) bool {
	return a.failure == other.failure && slices.Equal(a.nodes, other.nodes)
}

// source is a list of nodes that can change without a reload.
type source struct {
	id       sourceID
	interval time.Duration
	find     func(context.Context) ([]config.Address, error)
	// busy is a semaphore, so that only one find runs at a time.
	busy chan struct{}

	// The Resolver's mutex guards these.
	latest   answer
	lastGood []config.Address
}

// look returns within timeout, even if find does not: a read from a dead
// network mount cannot be cancelled. It never starts a second find behind that one.
func (s *source) look(ctx context.Context, timeout time.Duration) answer {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answers := make(chan answer, 1)
	select {
	case s.busy <- struct{}{}:
		go func() {
			defer func() { <-s.busy }()
			answers <- s.answer(s.find(ctx))
		}()
	case <-ctx.Done():
	}
	select {
	case answer := <-answers:
		return answer
	case <-ctx.Done():
		return answer{failure: fmt.Sprintf("looking up %s: no answer in time", s.id)}
	}
}

func (s *source) answer(nodes []config.Address, err error) answer {
	// DNS servers shuffle their records.
	slices.SortFunc(nodes, func(a, b config.Address) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Port, b.Port))
	})
	if err != nil {
		return answer{nodes, err.Error(), s.id.isFile() && !errors.Is(err, fs.ErrNotExist)}
	}
	return answer{nodes: nodes}
}

// lookUpName returns the nodes behind one of a fleet's DNS names.
func lookUpName(ctx context.Context, resolver *net.Resolver, name config.Address) ([]config.Address, error) {
	if name.Port == 0 {
		return lookUpService(ctx, resolver, name.Host)
	}
	// Nothing says which A and AAAA records are one machine, so both together
	// would count its cells twice. A lookup that fails does not fall back, or a
	// lost packet would rename every node.
	ips, err := resolver.LookupNetIP(ctx, "ip4", name.Host)
	if hasNoRecords(err) {
		ips, err = resolver.LookupNetIP(ctx, "ip6", name.Host)
	}
	if hasNoRecords(err) {
		return nil, fmt.Errorf("%s has no A or AAAA records", name.Host)
	} else if err != nil {
		return nil, lookupError(name.Host, err)
	}
	nodes := make([]config.Address, len(ips))
	for i, ip := range ips {
		nodes[i] = config.Address{Host: ip.Unmap().String(), Port: name.Port}
	}
	return nodes, nil
}

// lookUpService names each node as its record does, so one with two addresses is one node.
func lookUpService(ctx context.Context, resolver *net.Resolver, name string) ([]config.Address, error) {
	_, records, err := resolver.LookupSRV(ctx, "", "", name)
	if hasNoRecords(err) {
		return nil, fmt.Errorf("%s has no SRV records; for A or AAAA records, add the port", name)
	} else if err != nil {
		return nil, lookupError(name, err)
	}
	var nodes []config.Address
	for _, record := range records {
		if record.Target != "." && record.Port != 0 { // RFC 2782: "." says that there is no such service.
			nodes = append(nodes, config.Address{Host: strings.ToLower(record.Target), Port: record.Port})
		}
	}
	return nodes, nil
}

func hasNoRecords(err error) bool {
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok {
		return dnsErr.IsNotFound
	}
	// The hosts file has the name, but only in the other family.
	_, otherFamily := errors.AsType[*net.AddrError](err)
	return otherFamily
}

// lookupError drops the socket's addresses, whose port would make each failure look like a new one.
func lookupError(name string, err error) error {
	cause := err.Error()
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok {
		cause = dnsErr.Err
	}
	return fmt.Errorf("looking up %s: %s", name, strings.TrimSpace(cause[strings.LastIndex(cause, ": ")+1:]))
}

// targetFiles reads the file_sd files that one path or pattern names.
type targetFiles struct {
	pattern string
	// last has each file as it was last read, so that only a change is parsed.
	last map[string]targetFile
}

type targetFile struct {
	text  string
	nodes []config.Address
	err   error
}

// read returns the nodes of the files that are sound, and the faults of the others.
func (t *targetFiles) read(context.Context) ([]config.Address, error) {
	paths, err := t.paths()
	if err != nil {
		return nil, err
	}
	var nodes []config.Address
	var problems []error
	files := make(map[string]targetFile, len(paths))
	for _, path := range paths {
		text, err := input.ReadRegularFile(path, config.MaxFileSize)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		file, seen := t.last[path]
		if !seen || file.text != text {
			file.text = text
			file.nodes, file.err = config.ParseTargetFile(path, text)
		}
		files[path], nodes, problems = file, append(nodes, file.nodes...), append(problems, file.err)
	}
	t.last = files
	return nodes, errors.Join(problems...)
}

// paths matches the last part of the pattern alone, as Prometheus does, so a folder may have any name.
func (t *targetFiles) paths() ([]string, error) {
	dir, pattern := filepath.Dir(t.pattern), filepath.Base(t.pattern)
	if !strings.ContainsAny(pattern, "*?[") {
		return []string{t.pattern}, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		// As in a shell: a hidden name is an editor's lock, a file on its way in, or a ConfigMap's ..data.
		hidden := strings.HasPrefix(entry.Name(), ".") && !strings.HasPrefix(pattern, ".")
		if matched, _ := filepath.Match(pattern, entry.Name()); matched && !hidden && !entry.IsDir() {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s: %w", t.pattern, os.ErrNotExist)
	}
	return paths, nil
}
