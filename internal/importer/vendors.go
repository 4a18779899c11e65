package importer

import (
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/punchcard-app/punchcard/bitstore/activity"
)

// vendor is the export of an analytics product. It is read as handlers/sdk reads the same product's requests.
type vendor struct {
	// signs tell it by its header, which has a name of each group. A name also stands for the paths that begin with it.
	signs [][]string
	// These are the names of a column, the likeliest first.
	user, time, event []string
	// signedIn is the column that has the user's ID, if the column of users may lag behind it.
	signedIn string
	links    []vendorLink
	// calls has the event of each type of row that has no name. An empty one makes nobody active.
	calls map[string]string
	// sessions are events of its own that have an ordinary name.
	sessions []string
	// hasNoOwnEvents says that every name in a file with types of rows is the app's.
	hasNoOwnEvents bool
}

// vendorLink is a column of visitors.
type vendorLink struct {
	path string
	// only is the event or the type of the rows in which it links. If it is empty, all do.
	only string
	// isEitherWay says that it may have the user instead.
	isEitherWay bool
	// isDevice says that it has Mixpanel's ID of a device. The row's other IDs decide what that means.
	isDevice bool
}

const typeColumn = "type"

var (
	sensorsExport = vendor{
		signs: [][]string{{"distinct_id"}, {
			"original_id", "anonymous_id", "login_id", "$is_login_id", "properties.$is_login_id", "_track_id", "_flush_time",
		}},
		user:     []string{"distinct_id"},
		time:     []string{"time"},
		event:    []string{"event"},
		signedIn: "login_id",
		links: []vendorLink{
			{path: "original_id", only: "track_signup"},
			{path: "original_id", only: "$SignUp"},
			{path: "anonymous_id"},
		},
		calls: map[string]string{
			"track_signup": "", "track_id_bind": "", "track_id_unbind": "", "item_set": "", "item_delete": "",
			"profile_set": "", "profile_set_once": "", "profile_unset": "", "profile_increment": "", "profile_append": "",
			"profile_delete": "",
		},
	}
	posthogExport = vendor{
		signs: [][]string{{"distinct_id"}, {"event"}, {"uuid", "person_id", "properties", "$anon_distinct_id"}},
		user:  []string{"distinct_id"},
		time:  []string{"timestamp"},
		event: []string{"event"},
		links: []vendorLink{
			{path: "properties.$anon_distinct_id", only: "$identify"},
			{path: "$anon_distinct_id", only: "$identify"},
			{path: "properties.alias", only: "$create_alias", isEitherWay: true},
			{path: "properties.alias", only: "$merge_dangerously"},
		},
	}
	mixpanelExport = vendor{
		signs:    [][]string{{"properties.distinct_id"}, {"event"}},
		user:     []string{"properties.distinct_id"},
		event:    []string{"event"},
		signedIn: "properties.$user_id",
		links: []vendorLink{
			{path: "properties.$device_id", isDevice: true},
			{path: "properties.$anon_id", only: "$identify"},
			{path: "properties.$anon_distinct_id", only: "$identify"},
		},
	}
	amplitudeExport = vendor{
		signs:    [][]string{{"event_type"}, {"device_id"}, {"amplitude_id", "event_properties", "user_properties"}},
		user:     []string{"user_id"},
		time:     []string{"event_time", "time"},
		event:    []string{"event_type"},
		links:    []vendorLink{{path: "device_id"}},
		sessions: []string{"session_start", "session_end"},
	}
	segmentExport = vendor{
		signs: [][]string{{"anonymousId", "anonymous_id"}, {"userId", "user_id", "messageId"}},
		user:  []string{"userId", "user_id"},
		time:  []string{"timestamp"},
		event: []string{"event"},
		links: []vendorLink{{path: "previousId", only: "alias"}, {path: "anonymousId"}, {path: "anonymous_id"}},
		calls: map[string]string{
			"page": activity.ActiveEvent, "screen": activity.ActiveEvent, "identify": "", "alias": "", "group": "",
		},
		hasNoOwnEvents: true,
	}
)

// vendorOf returns the zero vendor for a file of any other kind.
func vendorOf(header []string) vendor {
	// A log of Sensors Data whose first lines have none of its signs would pass for PostHog's.
	plainSensors := sensorsExport
	plainSensors.signs = [][]string{{"distinct_id"}, {typeColumn}, {"time"}, {"event", "properties"}}
	for _, v := range []vendor{sensorsExport, plainSensors, posthogExport, mixpanelExport, amplitudeExport, segmentExport} {
		if v.fits(header) {
			return v
		}
	}
	return vendor{}
}

func (v vendor) fits(header []string) bool {
	has := func(sign string) bool {
		return slices.ContainsFunc(header, func(name string) bool { return name == sign || strings.HasPrefix(name, sign+".") })
	}
	for _, group := range v.signs {
		if !slices.ContainsFunc(group, has) {
			return false
		}
	}
	return true
}

// vendorPaths returns the values that a vendor's file may have only far down, or inside a cell.
func vendorPaths(header []string) (paths []string) {
	v := vendorOf(header)
	for _, link := range v.links {
		paths = append(paths, link.path)
	}
	if v.signedIn != "" {
		paths = append(paths, v.signedIn)
	}
	if v.user != nil && firstColumn(header, v.user...) == noColumn {
		paths = append(paths, v.user[0])
	}
	if v.calls != nil && slices.Contains(header, typeColumn) {
		paths = append(paths, v.event...)
	}
	return paths
}

// firstColumn returns the column of the first of the names that the header has.
func firstColumn(header []string, names ...string) int {
	for _, name := range names {
		if column := slices.Index(header, name); column >= 0 && name != "" {
			return column
		}
	}
	return noColumn
}

// preferring settles a doubt between columns for the one that the vendor means.
func preferring(names, header []string, candidates []int) []int {
	if column := firstColumn(header, names...); slices.Contains(candidates, column) {
		return []int{column}
	}
	return candidates
}

// isRandomBeside tells which ID of an alias is the visitor's, as PostHog takes them in either order.
func isRandomBeside(id, other string) bool {
	return uuid.Validate(id) == nil && uuid.Validate(other) != nil
}
