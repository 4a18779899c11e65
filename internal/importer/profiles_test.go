package importer_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/punchcard-app/punchcard/internal/importer"
)

func TestTablesOfUsers(t *testing.T) {
	store := newStore(t, "UTC")
	const both = "map[ada:1200 bob:0]"
	for _, c := range []struct {
		content, column, want string
		options               options
	}{
		{content: "user,points / ada,1200 / bob,", column: "points", want: both},
		{content: "\ufeffBalances / ; / User ID;Points /  ada ;1 200 / bob;NULL / ada;1200.0", column: "points", want: both},
		{content: `user,points / ada,"1,200" / bob,0`, column: "2", want: both},
		{content: "ada,１２００ / bob,0", column: "2", options: options{UserColumn: "1"}, want: both},
		{content: `{"id":"ada","wallet":{"left":1200}} / {"id":"bob"}`, column: "wallet.left", want: both},
		{content: workbook("Sheet1", []any{"用户ID", "积分"}, []any{"ada", 1200}, []any{"bob"}), column: "积分", want: both},
		{content: "```csv / user,points / ada,1200 / bob,0 / ```", column: "points", want: both},
		{content: "user,points / ada,1.200", column: "points", want: "not a whole number"},
		{content: "user,points / ada,5 / Total,5 / 合计,5", column: "points", want: "2 of 3 rows are bad"},
		{content: "user,points / ada,#N/A", column: "points", want: "not a whole number"},
		{content: "user,points / ada,12.5", column: "points", want: "not a whole number"},
		{content: "user,points / ada,-5", column: "points", want: "from 0"},
		{content: "user,points / ada,5 / ada,6", column: "points", want: "an earlier row"},
		{content: "user,points / ada,5", column: "balance", want: `"balance"`},
		{content: "user,points / 7,5", column: "1", want: "the same column"},
		{content: "ada,5 / bob,6", column: "2", want: "--user-column"},
	} {
		content := c.content
		if !strings.HasPrefix(content, "PK") {
			content = lines(content)
		}
		result, err := importer.ReadProfiles(t.Context(), store, fileOf(content),
			importer.ProfileOptions{Common: c.options.common(), PointsColumn: c.column})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(result.Balances)
		} else if result != nil {
			got += fmt.Sprint(result.Bad)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%.80q:\ngot  %s\nwant %s", c.content, got, c.want)
		}
	}
}

func FuzzTablesOfUsers(f *testing.F) {
	for _, seed := range []string{
		"user,points,zone,city\nada,\"1,200\",Asia/Tokyo,Kyoto",
		`{"user":7,"points":5,"zone":"UTC","city":null}`,
		"| user | points | zone | city |\n|-|-|-|-|\n|a|1|||",
	} {
		f.Add(seed)
	}
	store := newStore(f, "UTC")
	o := importer.ProfileOptions{Common: importer.Common{TimezoneColumn: "zone", Properties: []string{"city"}}, PointsColumn: "points"}
	f.Fuzz(func(t *testing.T, content string) {
		result, err := importer.ReadProfiles(t.Context(), store, fileOf(content), o)
		if err != nil {
			return
		}
		for user, points := range result.Balances {
			if user == "" || points < 0 || !utf8.ValidString(user) {
				t.Errorf("%q gets %d points", user, points)
			}
		}
	})
}
