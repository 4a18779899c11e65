// Package warehouse writes a store's data as tables for a data warehouse.
package warehouse

import (
	"strconv"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/civil"
)

// row is one of a table. Its tags name the columns, in the order of its cells.
type row interface{ cells() []string }

// date is Parquet's: days since 1 January 1970.
type date = int32

func dateOf(day civil.Day) date { return date(day.Time().Unix() / (24 * 60 * 60)) }

func dateText(d date) string { return time.Unix(int64(d)*24*60*60, 0).UTC().Format(time.DateOnly) }

type userDay struct {
	User    string `parquet:"user"`
	Date    date   `parquet:"date,date"`
	Event   string `parquet:"event,dict"`
	Program string `parquet:"program,dict,optional"`
}

func (r userDay) cells() []string { return []string{r.User, dateText(r.Date), r.Event, r.Program} }

type user struct {
	User     string `parquet:"user"`
	Points   int64  `parquet:"points"`
	TimeZone string `parquet:"timezone,dict,optional"`
}

func (r user) cells() []string { return []string{r.User, strconv.FormatInt(r.Points, 10), r.TimeZone} }

type otherID struct {
	ID   string `parquet:"id"`
	User string `parquet:"user"`
}

func (r otherID) cells() []string { return []string{r.ID, r.User} }

type userProperty struct {
	User     string `parquet:"user"`
	Property string `parquet:"property,dict"`
	Value    string `parquet:"value,dict"`
}

func (r userProperty) cells() []string { return []string{r.User, r.Property, r.Value} }

type ledgerEntry struct {
	User    string `parquet:"user"`
	Kind    string `parquet:"kind,dict"`
	Points  int64  `parquet:"points"`
	At      int64  `parquet:"at,timestamp(millisecond),optional"`
	Program string `parquet:"program,dict,optional"`
	Date    date   `parquet:"date,date,optional"`
	ID      string `parquet:"id,optional"`
	Refunds string `parquet:"refunds,optional"`
	Reason  string `parquet:"reason,optional"`
	Actor   string `parquet:"actor,dict,optional"`
}

func (r ledgerEntry) cells() []string {
	var at, day string
	if r.At != 0 {
		at = time.UnixMilli(r.At).UTC().Format(time.RFC3339)
	}
	if r.Date != 0 {
		day = dateText(r.Date)
	}
	return []string{r.User, r.Kind, strconv.FormatInt(r.Points, 10), at, r.Program, day, r.ID, r.Refunds, r.Reason, r.Actor}
}

type exposure struct {
	User    string `parquet:"user"`
	Date    date   `parquet:"date,date"`
	Flag    string `parquet:"flag,dict"`
	Enabled bool   `parquet:"enabled"`
}

func (r exposure) cells() []string {
	return []string{r.User, dateText(r.Date), r.Flag, strconv.FormatBool(r.Enabled)}
}
