package cost_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"
)

// floor returns the CPU for one fetch that is thrown away: what any poller on net/http must spend.
func floor(b *testing.B, addresses []string) time.Duration {
	buffers := sync.Pool{New: func() any { return new([64 << 10]byte) }}
	return fetchRounds(b, addresses, 400, 0, func(body io.Reader) (err error) {
		buffer := buffers.Get().(*[64 << 10]byte)
		defer buffers.Put(buffer)
		for err == nil {
			_, err = body.Read(buffer[:])
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
}

// plain returns the CPU for one poll by a program that decodes with encoding/json, and does nothing else.
func plain(b *testing.B, addresses []string, interval time.Duration) time.Duration {
	return fetchRounds(b, addresses, 10, interval, func(body io.Reader) error {
		var state struct {
			Occupied, Restoring, Evicting uint64
			Shedding                      *string
			Phases                        map[string]uint64
		}
		if err := json.NewDecoder(body).Decode(&state); err != nil {
			return err
		}
		_, err := io.Copy(io.Discard, body)
		return err
	})
}

// fetchRounds fetches from every address at once, on kept-alive connections, and returns this process's CPU for each fetch.
func fetchRounds(b *testing.B, addresses []string, rounds int, interval time.Duration, read func(io.Reader) error) time.Duration {
	client := &http.Client{Transport: &http.Transport{DisableCompression: true}}
	defer client.CloseIdleConnections()
	round := func() {
		next := time.Now().Add(interval)
		var fetches sync.WaitGroup
		for _, address := range addresses {
			fetches.Go(func() {
				resp, err := client.Get("http://" + address + "/state")
				if err == nil {
					err = errors.Join(read(resp.Body), resp.Body.Close())
				}
				if err != nil {
					b.Error(err)
				}
			})
		}
		fetches.Wait()
		time.Sleep(time.Until(next))
	}
	round()
	before := ownCPU(b)
	for range rounds {
		round()
	}
	return (ownCPU(b) - before) / time.Duration(rounds*len(addresses))
}

func ownCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
