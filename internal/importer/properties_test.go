package importer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/punchcard-app/punchcard/internal/importer"
)

func TestColumnsOfProperties(t *testing.T) {
	for _, c := range []struct{ content, property, want string }{
		{"user,Country / ada, US ", "country", "map[country:US]"},
		{"user,Country / ada,US", "2", "map[Country:US]"},
		{"user,geo.country / ada,'=US", "geo.country", "map[geo.country:=US]"},
		{"user,a=b / ada,US", "a=b", "map[a=b:US]"},
		{"用户ID,平台 / ada,安卓 / ada,", "平台", "map[平台:安卓]"},
		{`{"user":"ada","context":{"os":{"name":"iOS"}}}`, "os=context.os.name", "map[os:iOS]"},
		{`{"user":"ada","traits":{"paid":true}}`, "traits.paid", "map[paid:true]"},
		{"user,Country / ada,NULL", "Country", "map[]"},
		{"user,Country / ada,US", "city", `as --property says`},
		{"user,Country / ada,US", "user", "the column of users"},
		{"user,Country / ada," + strings.Repeat("x", 129), "2", "the limit is 128"},
	} {
		store := newStore(t, "UTC")
		o := importer.ProfileOptions{Common: importer.Common{Properties: []string{c.property}}}
		result, err := importer.ReadProfiles(t.Context(), store, fileOf(lines(c.content)), o)
		got := fmt.Sprint(err)
		if err == nil {
			must(result.Commit(t.Context(), nil))
			got = fmt.Sprint(must(store.Properties.Of(t.Context(), "ada")))
		} else if result != nil {
			got += fmt.Sprint(result.Bad)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q with --property %s:\ngot  %s\nwant %s", c.content, c.property, got, c.want)
		}
	}
}
