package importer

import (
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/importer/xlsx"
	"github.com/punchcard-app/punchcard/internal/words"
)

// parquetRows reads one page of each column at a time.
type parquetRows struct {
	groups  []parquet.RowGroup
	rows    parquet.Rows
	leaves  []parquet.LeafColumn
	wanted  []int
	batch   []parquet.Row
	pending []parquet.Row
	row     row
}

// openParquet takes the schema for the header. Lists and maps have no column.
func (f File) openParquet() (_ *table, err error) {
	defer refuseDamaged(&err)
	content := watched{ReaderAt: f.Content, progress: f.Progress}
	file, err := parquet.OpenFile(content, f.Size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, badParquet(err)
	}
	var unpacked int64
	for _, group := range file.Metadata().RowGroups {
		unpacked += group.TotalByteSize
	}
	if f.MaxUnpacked > 0 && unpacked > f.MaxUnpacked {
		return nil, badParquet(words.Errorf("it unpacks to more than the limit of %d MiB", f.MaxUnpacked>>20))
	}
	p := &parquetRows{groups: file.RowGroups(), batch: make([]parquet.Row, 64)}
	for _, path := range file.Schema().Columns() {
		if leaf, _ := file.Schema().Lookup(path...); leaf.MaxRepetitionLevel == 0 {
			leaf.Path = path // Lookup gives only its end
			p.leaves = append(p.leaves, leaf)
		}
	}
	slices.SortStableFunc(p.leaves, func(a, b parquet.LeafColumn) int { return len(a.Path) - len(b.Path) })
	t := &table{next: p.next, close: p.closeGroup, narrow: p.narrow}
	for i, leaf := range p.leaves {
		if !hasUsableScale(leaf.Node.Type()) {
			return nil, badParquet(words.Errorf("the decimals in the column %.60q have an unusable scale", strings.Join(leaf.Path, ".")))
		}
		t.header = append(t.header, strings.Join(leaf.Path, "."))
		t.nested += min(len(leaf.Path)-1, 1)
		p.wanted = append(p.wanted, i)
	}
	p.row = row{cells: make([]string, len(p.leaves)), kinds: make([]xlsx.Kind, len(p.leaves))}
	return t, nil
}

// maxScale is PostgreSQL's. A damaged file can ask for billions of digits, which would take hours to write.
const maxScale = 1000

func hasUsableScale(typ parquet.Type) bool {
	logical := typ.LogicalType()
	if logical == nil {
		return true
	}
	decimal, isDecimal := logical.Value.(*format.DecimalType)
	return !isDecimal || decimal.Scale >= 0 && decimal.Scale <= maxScale
}

func badParquet(err error) error {
	return fault.Input("file", "parquet_unreadable", "the file cannot be read as Parquet: %v", err)
}

// refuseDamaged is deferred, as the library panics on some damaged files.
func refuseDamaged(err *error) {
	if cause := recover(); cause != nil {
		*err = badParquet(fmt.Errorf("%v", cause))
	}
}

func (p *parquetRows) narrow(only ...int) {
	p.wanted = slices.DeleteFunc(only, func(column int) bool { return column == noColumn })
	clear(p.row.cells)
}

func (p *parquetRows) closeGroup() {
	if p.rows != nil {
		_ = p.rows.Close() // it was only read
		p.rows = nil
	}
}

func (p *parquetRows) next() (_ row, err error) {
	defer refuseDamaged(&err)
	for len(p.pending) == 0 {
		if err := p.readBatch(); err != nil {
			return row{}, err
		}
	}
	p.pending[0].Range(func(index int, values []parquet.Value) bool {
		for _, column := range p.wanted {
			if p.leaves[column].ColumnIndex == index {
				p.row.cells[column], p.row.kinds[column] = parquetText(values[0], p.leaves[column].Node.Type())
			}
		}
		return true
	})
	p.pending = p.pending[1:]
	p.row.line++
	return p.row, nil
}

func (p *parquetRows) readBatch() error {
	if p.rows == nil && len(p.groups) == 0 {
		return io.EOF
	}
	if p.rows == nil {
		p.rows = p.groups[0].Rows()
		p.groups = p.groups[1:]
	}
	n, err := p.rows.ReadRows(p.batch)
	p.pending = p.batch[:n]
	if err != nil && !errors.Is(err, io.EOF) {
		return badParquet(err)
	}
	if n == 0 { // until then, the values lie in its pages
		p.closeGroup()
	}
	return nil
}

// parquetText writes a value as a CSV file would have it.
func parquetText(v parquet.Value, typ parquet.Type) (string, xlsx.Kind) {
	if v.IsNull() {
		return "", xlsx.Text
	}
	if logical := typ.LogicalType(); logical != nil {
		if text, isKnown := logicalText(v, logical.Value); isKnown {
			return text, xlsx.Text
		}
	}
	switch v.Kind() {
	case parquet.Int96: // the old timestamps of Spark and Hive: nanoseconds, and a Julian day
		const julianDayOf1970 = 2440588
		parts := v.Int96()
		day := time.Unix((int64(parts[2])-julianDayOf1970)*86400, 0)
		return day.Add(time.Duration(parts.Int64())).UTC().Format(time.RFC3339), xlsx.Text
	case parquet.Double:
		return strconv.FormatFloat(v.Double(), 'f', -1, 64), xlsx.Number
	}
	return v.String(), xlsx.Text
}

func logicalText(v parquet.Value, logical format.LogicalTypeValue) (text string, isKnown bool) {
	switch logical := logical.(type) {
	case *format.DateType:
		return time.Unix(int64(v.Int32())*86400, 0).UTC().Format(time.DateOnly), true
	case *format.TimestampType:
		return timeIn(v, logical.Unit).Format(either(logical.IsAdjustedToUTC, time.RFC3339, time.DateTime)), true
	case *format.TimeType:
		return timeIn(v, logical.Unit).Format(time.TimeOnly), true
	case *format.UUIDType:
		b := v.ByteArray()
		return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]), true
	case *format.IntType:
		return strconv.FormatUint(either(v.Kind() == parquet.Int32, uint64(v.Uint32()), v.Uint64()), 10), !logical.IsSigned
	case *format.DecimalType:
		scale := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(logical.Scale)), nil)
		return new(big.Rat).SetFrac(unscaled(v), scale).FloatString(int(logical.Scale)), true
	}
	return "", false
}

func timeIn(v parquet.Value, unit format.TimeUnit) time.Time {
	perSecond := int64(time.Second / unit.Value.Duration())
	return time.Unix(v.Int64()/perSecond, 0).UTC()
}

// unscaled returns the digits of a decimal, which is a number or the bytes of its two's complement.
func unscaled(v parquet.Value) *big.Int {
	if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
		return big.NewInt(v.Int64())
	}
	b := v.ByteArray()
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return n
}
