package history

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/celld-exporter/celld-exporter/internal/fleet"
)

// damagedDay is a UTC day of one fleet in which a block of samples fails its
// checksum. The block's samples are a gap, and the rest of the file is sound.
type damagedDay struct {
	fleet fleet.ID
	day   time.Time
}

func (d damagedDay) warning() string {
	return fmt.Sprintf("The history of %s is damaged on %s (UTC). What was lost counts as time out of sight.", d.fleet, d.day.Format(time.DateOnly))
}

// findDamage checks every block in the file.
func (r *Reader) findDamage(ctx context.Context) error {
	const query = `SELECT namespace, name, start, samples FROM (SELECT * FROM days UNION ALL SELECT * FROM recent) JOIN fleets ON id = fleet`
	return r.tx.each(ctx, query, nil, func(rows *sql.Rows) error {
		var id fleet.ID
		var start time.Time
		var block sql.RawBytes
		err := rows.Scan(&id.Namespace, &id.Name, (*millis)(&start), &block)
		if err == nil && !intact(block) {
			r.onDamage(damagedDay{id, start.Truncate(day)})
		}
		return err
	})
}

// takeBlocks runs a statement that deletes blocks of a fleet, and returns their samples. A damaged
// block is set aside a millisecond into its day, where no write goes and readers still warn of it.
func (t transaction) takeBlocks(ctx context.Context, key int64, statement string, args ...any) ([]fleet.Sample, error) {
	damaged := map[time.Time][]byte{}
	samples, err := t.blocks(ctx, nil, statement+` RETURNING start, samples`, append([]any{key}, args...), func(start time.Time, block []byte) {
		damaged[start] = append([]byte{}, block...)
	})
	for start, block := range damaged {
		if err == nil {
			err = t.run(ctx, `INSERT OR REPLACE INTO days VALUES (?, ?, ?)`, key, start.UnixMilli()+1, block)
		}
	}
	return samples, err
}
