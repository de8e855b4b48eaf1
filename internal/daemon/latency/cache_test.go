package latency

import (
	"context"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
	"github.com/celld-exporter/celld-exporter/internal/promapi"
)

const interval = 15 * time.Second

// slowAPI answers a query that is a number with that number, after a delay in virtual time.
type slowAPI struct {
	v1.API
	delay           time.Duration
	asked, inFlight atomic.Int64
}

func (s *slowAPI) Query(ctx context.Context, query string, _ time.Time, _ ...v1.Option) (model.Value, v1.Warnings, v1.Infos, error) {
	s.asked.Add(1)
	s.inFlight.Add(1)
	defer s.inFlight.Add(-1)
	select {
	case <-ctx.Done():
		return nil, nil, nil, ctx.Err()
	case <-time.After(s.delay):
		value, err := strconv.ParseFloat(query, 64)
		return &model.Scalar{Value: model.SampleValue(value)}, nil, nil, err
	}
}

func withCache(t *testing.T, delay time.Duration, test func(*testing.T, *Cache, *slowAPI)) {
	synctest.Test(t, func(t *testing.T) {
		server := &slowAPI{delay: delay}
		cache := NewCache(t.Context(), NewPrometheus(server, promapi.Cluster{}), interval)
		test(t, cache, server)
	})
}

func taking(milliseconds int) fleet.Spec { return fleet.Spec{LatencyQuery: strconv.Itoa(milliseconds)} }

func wantProblem(t *testing.T, cache *Cache, spec fleet.Spec, problem string) {
	t.Helper()
	if got := cache.Latest(spec); got.P95.IsKnown() || got.Idle || !strings.Contains(got.Problem, problem) {
		t.Fatalf("got %+v, want the problem %q", got, problem)
	}
}

func TestAPollGetsTheLastAnswerWhileItIsFresh(t *testing.T) {
	withCache(t, time.Second, func(t *testing.T, cache *Cache, _ *slowAPI) {
		wantProblem(t, cache, taking(80), "not answered yet")
		time.Sleep(interval)
		if got := cache.Latest(taking(80)); !got.P95.Is(80 * time.Millisecond) {
			t.Fatalf("got %+v", got)
		}
		wantProblem(t, cache, taking(90), "not answered yet") // The fleet's query was edited.
		time.Sleep(time.Minute)
		wantProblem(t, cache, taking(80), "59 seconds old")
	})
}

func TestAHungServerDelaysNoPollAndGetsFewQueries(t *testing.T) {
	withCache(t, time.Hour, func(t *testing.T, cache *Cache, server *slowAPI) {
		for _, problem := range []string{"not answered yet", "did not answer within 10s", "did not answer within 10s"} {
			start := time.Now()
			for i := range 500 {
				wantProblem(t, cache, taking(i), problem)
			}
			synctest.Wait()
			if waited, inFlight := time.Since(start), server.inFlight.Load(); waited > 0 || inFlight != mostQueries {
				t.Fatalf("the polls waited %s, and %d queries are in flight", waited, inFlight)
			}
			time.Sleep(interval)
		}
	})
}

func TestEachOf500FleetsIsReadWithinAnInterval(t *testing.T) {
	withCache(t, 200*time.Millisecond, func(t *testing.T, cache *Cache, _ *slowAPI) {
		for i := range 500 {
			cache.Latest(taking(i))
		}
		time.Sleep(interval)
		for i := range 500 {
			if got := cache.Latest(taking(i)); !got.P95.Is(time.Duration(i) * time.Millisecond) {
				t.Fatalf("fleet %d: got %+v", i, got)
			}
		}
	})
}

func TestRapidPollsAskAboutOnceASecond(t *testing.T) {
	withCache(t, time.Millisecond, func(t *testing.T, cache *Cache, server *slowAPI) {
		for range 200 {
			cache.Latest(taking(1))
			time.Sleep(50 * time.Millisecond)
		}
		if asked := server.asked.Load(); asked < 10 || asked > 12 {
			t.Errorf("got %d queries in 10s", asked)
		}
	})
}

func TestFleetsThatVanishLeaveNothingBehind(t *testing.T) {
	withCache(t, time.Millisecond, func(t *testing.T, cache *Cache, _ *slowAPI) {
		for i := range 1000 {
			cache.Latest(taking(i))
		}
		time.Sleep(2 * time.Minute)
		synctest.Wait()
		cache.mu.Lock()
		defer cache.mu.Unlock()
		if len(cache.entries) > 0 {
			t.Errorf("%d entries are left", len(cache.entries))
		}
	})
}
