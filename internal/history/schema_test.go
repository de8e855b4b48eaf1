package history

import (
	"log/slog"
	"testing"
)

func TestAnUpgradeIsWholeOrNothing(t *testing.T) {
	w := newWriter(t.TempDir(), slog.New(slog.DiscardHandler), nil)
	defer w.close()
	upgrade := func(first, second string) error {
		return w.update(func(tx *transaction) {
			tx.migrate(append(migrations[:], script(first), script(second)))
		})
	}
	state := func() (format, added int) {
		db, err := connect(w.path, "mode=ro")
		if err == nil {
			defer db.Close()
			err = db.QueryRow(`SELECT user_version, (SELECT count(*) FROM sqlite_schema WHERE name = 'added') FROM pragma_user_version`).Scan(&format, &added)
		}
		if err != nil {
			t.Fatal(err)
		}
		return format, added
	}

	if upgrade(`CREATE TABLE added (n)`, `ALTER TABLE absent ADD n`) == nil {
		t.Fatal("a bad step succeeded")
	}
	if format, added := state(); format != Format || added != 0 {
		t.Errorf("after a failed upgrade the format is %d, with %d new tables", format, added)
	}
	if err := upgrade(`CREATE TABLE added (n)`, `ALTER TABLE added ADD m`); err != nil {
		t.Fatal(err)
	}
	if format, added := state(); format != Format+2 || added != 1 {
		t.Errorf("after two steps the format is %d, with %d new tables", format, added)
	}
}
