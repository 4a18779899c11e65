package importer_test

import (
	"archive/zip"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/punchcard-app/punchcard/internal/importer"
	"github.com/punchcard-app/punchcard/internal/redistest"
)

// withRows returns a workbook whose sheet has a header and then rows that are spelled out in XML.
func withRows(rows io.Reader) string {
	const part = "xl/worksheets/sheet1.xml"
	empty := workbook("Sheet1")
	var out strings.Builder
	w := zip.NewWriter(&out)
	for _, file := range must(zip.NewReader(strings.NewReader(empty), int64(len(empty)))).File {
		if file.Name != part {
			must(0, w.Copy(file))
		}
	}
	head := `<worksheet><sheetData><row><c t="inlineStr"><is><t>user</t></is></c><c t="str"><f>"date"</f><v>date</v></c></row>`
	must(io.Copy(must(w.Create(part)), io.MultiReader(strings.NewReader(head), rows, strings.NewReader(`</sheetData></worksheet>`))))
	must(0, w.Close())
	return out.String()
}

func TestCellsAsOtherProgramsWriteThem(t *testing.T) {
	store := newStore(t, "UTC")
	for cell, want := range map[string]string{
		`<c t="inlineStr"><v>ab</v><is><t>ab</t></is></c>`:    "ab 2026-01-05",
		`<c><v>1001.0</v></c>`:                                "1001 2026-01-05",
		`<c t="n"><v>1.2345678E7</v></c>`:                     "12345678 2026-01-05",
		`<c><v>1.0204510554222024E16</v></c>`:                 "stored as a number, so digits were lost",
		`<c t="e"><f>1/0</f><v>#BUSY!</v></c>`:                "stands for a missing value",
		`<c t="s"><v>9</v></c>`:                               "a text that the workbook does not have",
		`<c t="inlineStr"><is><t>a_x005F_x0041_</t></is></c>`: "a_x0041_ 2026-01-05",
		`<c t="inlineStr"><is><r><t>山</t></r><r><t>田</t></r><rPh><t>ヤマダ</t></rPh></is></c>`: "山田 2026-01-05",
	} {
		content := withRows(strings.NewReader(`<row>` + cell + `<c><v>46027.0</v></c></row>`))
		if got := read(t, store, content, options{}); !strings.Contains(got, want) || read(t, store, gzipped(content), options{}) != got {
			t.Errorf("%s: got %s, want %s", cell, got, want)
		}
	}
}

func TestHiddenSheetsArePassedOver(t *testing.T) {
	book := must(excelize.OpenReader(strings.NewReader(workbook("May", []any{"user", "date"}, []any{"shown", 44565}))))
	must(0, book.SetSheetRow("Sheet1", "A1", &[]any{"hidden", "2026-01-05"}))
	must(0, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: new(true)}))
	book.SetActiveSheet(1)
	must(0, book.SetSheetVisible("Sheet1", false))
	result := must(importer.Read(t.Context(), newStore(t, "UTC"), fileOf(must(book.WriteToBuffer()).String()), importer.Options{}))
	first := result.Sample[0]
	if first.User != "shown" || first.Day.String() != "2026-01-05" || !strings.Contains(result.Columns.String(), `the sheet "May"`) {
		t.Errorf("read %v as %s", first, result.Columns)
	}
}

type repeated byte

func (b repeated) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(b)
	}
	return len(p), nil
}

func TestSmallFilesTakeLittleMemory(t *testing.T) {
	redistest.Slow(t)
	var farRight strings.Builder
	for n := 2; n < 1502; n++ {
		fmt.Fprintf(&farRight, `<row r="%[1]d"><c r="A%[1]d" t="inlineStr"><is><t>%[2]d</t></is></c>`+
			`<c r="B%[1]d"><v>46027</v></c><c r="XFC%[1]d" s="0"/></row>`, n, 1e18+n)
	}
	giantCell := io.MultiReader(strings.NewReader(`<row><c t="inlineStr"><is><t>`),
		io.LimitReader(repeated('a'), 100<<20), strings.NewReader(`</t></is></c></row>`))
	zeros := gzipped(string(make([]byte, 1<<20)))
	store := newStore(t, "UTC")
	for want, content := range map[string]string{
		"1500 rows":                 withRows(strings.NewReader(farRight.String())),
		"over the limit of 2 MiB":   withRows(giantCell),
		"than the limit of 256 MiB": gzipped("PK\x03\x04") + strings.Repeat(zeros, 1000),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		result, err := importer.Read(t.Context(), store, fileOf(content), importer.Options{})
		runtime.ReadMemStats(&after)
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(result.Rows, " rows")
		}
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; !strings.Contains(got, want) || allocated > 64 {
			t.Errorf("got %s after allocating %d MiB, want %s", got, allocated, want)
		}
	}
}
