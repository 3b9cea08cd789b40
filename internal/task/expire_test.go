package task

import (
	"testing"
	"time"

	"github.com/belay-cli/belay/internal/store"
)

func TestOldJournalsExpireUnlessTheirSessionRemains(t *testing.T) {
	ledger, now := OpenLedger(store.Home(t.TempDir()), "/repo"), time.Now()
	for _, id := range []string{"kept", "removed"} {
		if err := journalFormat.Append(ledger.journal(id), Entry{Time: now, Opened: &Opening{Spec: Spec{ID: id}, Place: id}}); err != nil {
			t.Fatal(err)
		}
	}
	for _, step := range []struct {
		after time.Duration
		want  int
	}{{keptFor - time.Hour, 2}, {keptFor + 48*time.Hour, 1}} {
		ledger.Expire(now.Add(step.after), func(session string) bool { return session == "kept" })
		if records, err := ledger.Records(); err != nil || len(records) != step.want || records[0].Spec.ID != "kept" {
			t.Errorf("after %s: %+v, %v", step.after, records, err)
		}
	}
}
