package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/access"
	"github.com/punchcard-app/punchcard/bitstore/audience"
	"github.com/punchcard-app/punchcard/bitstore/rollout"
	"github.com/punchcard-app/punchcard/bitstore/rule"
)

// unleashContext is what an app gives the SDK.
type unleashContext struct {
	UserID      string            `json:"userId"`
	CurrentTime string            `json:"currentTime"`
	Properties  map[string]string `json:"properties"`
}

// askUnleash returns each context's answer on each flag.
func (s *site) askUnleash(sdk string, scope access.Scope, flags []string, contexts []unleashContext) [][]string {
	n := newNode(s.t)
	asked := struct {
		Flags    []string         `json:"flags"`
		Contexts []unleashContext `json:"contexts"`
	}{flags, contexts}
	check(os.WriteFile(filepath.Join(n.dir, "asked.json"), must(json.Marshal(asked)), 0o600))
	var got struct {
		Answers  [][]string
		Failures []string
	}
	check(json.Unmarshal([]byte(n.run("--no-deprecation", "unleash.mjs", sdk, s.url, s.newKey(scope))), &got))
	same(s.t, "the SDK's failures", got.Failures, []string{})
	return got.Answers
}

// ourAnswer is that of OFREP, as unleash.mjs writes it.
func (s *site) ourAnswer(flag string, c unleashContext) string {
	attributes := maps.Clone(c.Properties)
	attributes["currentTime"] = c.CurrentTime
	d := must(s.Flags.Explain(ctx, rollout.Evaluation{User: c.UserID, Flag: flag, Context: string(must(json.Marshal(attributes)))}))[0]
	if !d.On || d.Variant == "" {
		return fmt.Sprint(d.On, " disabled ")
	}
	return "true " + d.Variant + " " + gjson.Parse(d.Value).String()
}

type randomFlags struct {
	*rand.Rand
	users     []string
	snapshots []string
}

func (r randomFlags) one(of ...string) string { return of[r.IntN(len(of))] }

func (r randomFlags) some(most int, of ...string) (picked []string) {
	for range 1 + r.IntN(most) {
		picked = append(picked, r.one(of...))
	}
	return picked
}

var (
	someTexts    = []string{"pro", "Pro", "pro plus", "basic", "家庭", "o"}
	someNumbers  = []string{"1", "2.50", "-3", "10", "1e1"}
	someVersions = []string{"2.3.0", "2.10.1", "2.3.0-beta.2", "1.0.0+7"}
	someInstants = []string{"2026-01-05T09:00:00Z", "2026-01-05T09:00:00+08:00", "2026-03-01T00:00:00.5Z"}
)

func (r randomFlags) condition() rollout.Condition {
	order := r.one("eq", "gt", "gte", "lt", "lte")
	all := []rollout.Condition{
		{Attribute: "plan", Op: "in", Values: r.some(3, someTexts...)},
		{Attribute: "plan", Op: r.one("starts_with", "ends_with", "contains"), Values: r.some(2, someTexts...), IgnoreCase: r.IntN(2) == 0},
		{Attribute: "seats", Op: order, Values: r.some(2, someNumbers...)},
		{Attribute: "version", Op: "semver_" + order, Values: r.some(2, append(someVersions, "2.3", "v2.10.1")...)},
		{Attribute: "currentTime", Op: r.one("before", "after"), Values: r.some(2, someInstants...)},
		{Attribute: "targetingKey", Op: r.one("in", "ends_with"), Values: r.some(30, r.users...)},
		{Op: "audience", Values: r.some(2, r.snapshots...)},
	}
	c := all[r.IntN(len(all))]
	c.Negate = r.IntN(3) == 0
	return c
}

func (r randomFlags) percent() float64 {
	return []float64{0, 100, float64(r.IntN(101)), float64(r.IntN(101))}[r.IntN(4)]
}

func (r randomFlags) settings() rollout.FlagSettings {
	s := rollout.FlagSettings{Enabled: r.IntN(20) > 0, Percent: r.percent(), Salt: r.one("", "salt")}
	s.Allow = r.some(9, r.users...)[1:]
	s.Deny = r.some(9, r.users...)[1:]
	s.Audience = r.one("", "", "", r.one(r.snapshots...))
	s.Targeting = make([]rollout.Targeting, r.IntN(4))
	for i := range s.Targeting {
		s.Targeting[i] = rollout.Targeting{Percent: r.percent(),
			Conditions: []rollout.Condition{r.condition(), r.condition()}[:1+r.IntN(2)]}
	}
	value := r.one(`"text %d"`, "%d.5", `{"n":%d}`)
	for i := range r.IntN(4) {
		s.Variants = append(s.Variants, rollout.Variant{Key: fmt.Sprint("v", i), Weight: r.IntN(3) * 7, Value: fmt.Appendf(nil, value, i)})
		s.Variants[0].Weight++
	}
	return s
}

func (r randomFlags) context() unleashContext {
	c := unleashContext{UserID: r.one(r.users...), CurrentTime: r.one(someInstants...), Properties: map[string]string{
		"plan": r.one(someTexts...), "seats": r.one(append(someNumbers, "many")...), "version": r.one(append(someVersions, "old")...),
	}}
	delete(c.Properties, r.one("plan", "seats", "version", "", ""))
	return c
}

func TestUnleashsSDKsAgreeWithOurEvaluator(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	r := randomFlags{Rand: rand.New(rand.NewPCG(36, 1))}
	for n := range 60 {
		r.users = append(r.users, fmt.Sprint("user ", n))
	}
	for n := range 2 {
		r.snapshots = append(r.snapshots,
			must(s.Audiences.Save(ctx, audience.NewAudience{Name: fmt.Sprint(n), Users: r.users[n*20:][:30]})).ID)
	}
	s.expect("POST events", `{"events":[{"user":"user 25","visitor":"a visitor"}]}`, 200, "")
	r.users = append(r.users, "a visitor", "a stranger")
	var flags []string
	for n := range 150 {
		flag, _, err := s.Flags.Save(ctx, rollout.FlagChange{Key: fmt.Sprint("f", n), Settings: r.settings()})
		check(err)
		same(t, "obstacles", must(s.Flags.Obstacles(ctx, flag.FlagSettings, nil)), nil)
		flags = append(flags, flag.Key)
	}
	for sdk, size := range map[string]int{"server": 120, "get": 8, "post": 8} {
		contexts := make([]unleashContext, size)
		for i := range contexts {
			contexts[i] = r.context()
		}
		contexts[0].UserID = "a visitor"
		scope := map[bool]access.Scope{true: access.ScopeDefinitions, false: access.ScopeEvaluate}[sdk == "server"]
		answers, on := s.askUnleash(sdk, scope, flags, contexts), 0
		for i, c := range contexts {
			for n, flag := range flags {
				if want := s.ourAnswer(flag, c); answers[i][n] != want {
					t.Fatalf("%s gives %q, want %q\n%+v\n%s", sdk, answers[i][n], want, c, s.call("GET flags/"+flag, "").body)
				}
				on += strings.Count(answers[i][n], "true ")
			}
		}
		same(t, "between a fifth and four fifths are on", on*5 > size*len(flags) && on*5 < 4*size*len(flags), true)
	}
	s.staff(access.Viewer).open("/flags/f1").shows("shop", "unleash-node-sdk:", "The app itself", "site")
}

// fetchAsAnSDK returns the flags that are on for anyone.
func (s *site) fetchAsAnSDK() []string {
	got := s.expect("GET /api/client/features", "", 200, "", "Authorization", s.newKey(access.ScopeDefinitions), "Unleash-Appname", "shop")
	for len(must(s.Flags.Apps(ctx, ""))) == 0 {
		time.Sleep(time.Millisecond)
	}
	return strings.Fields(strings.NewReplacer("[", "", "]", "", `"`, "", ",",
		" ").Replace(gjson.Get(got.body, "features.#(enabled==true)#.name").Raw))
}

func TestAFlagThatUnleashCannotExpressIsOffAndSaysWhy(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.expect("PUT properties/plan", "", 201, "")
	everyone := must(s.Audiences.Save(ctx, audience.NewAudience{Name: "All", Rule: &rule.Rule{Op: "known"}})).ID
	when := func(condition string) string {
		return `"percent":0,"rules":[{"percent":100,"conditions":[` + condition + `]}]`
	}
	const pair = `{"attribute":"a","op":"eq","values":["1","2","3","4"]}`
	for kind, settings := range map[string]string{
		"fraction": `"percent":0.5`, "streak": `"percent":100,"min_streak":2`, "salt": `"percent":5,"salt":"盐"`,
		"spaces":      `"percent":100,"deny":["ada "]`,
		"audience":    when(`{"op":"audience","negate":true,"values":["` + everyone + `"]}`),
		"property":    when(`{"attribute":"plan","op":"in","negate":true,"values":["pro"]}`),
		"ignore_case": when(`{"attribute":"a","op":"in","ignore_case":true,"values":["pro"]}`),
		"time":        when(`{"attribute":"joined","op":"after","values":["2020-01-01T00:00:00Z"]}`),
		"size":        when(strings.Repeat(pair+",", 3) + pair),
	} {
		s.expect("PUT flags/"+kind, `{"enabled":true,`+settings+`}`, 201, "")
		s.expect("GET flags/"+kind+"/apps", "", 200, `{"obstacles":[{"kind":"`+kind+`"}]}`)
	}
	s.expect("PUT flags/plain", `{"enabled":true,"percent":5}`, 201, "")
	releaser := s.staff(access.Releaser)
	releaser.open("/flags/streak").lacks("cannot evaluate")
	same(t, "the flags that are on", s.fetchAsAnSDK(), []string{"plain"})
	s.refuses("PUT properties/joined", "", 409, "would be off for them")
	releaser.open("/flags/streak").shows("they do not know streaks")

	const off = "would switch it off for all their users"
	s.refuses("PATCH flags/plain", `{"percent":50.5}`, 409, off)
	s.refuses("PUT flags/plain", `{"enabled":true,"percent":5,"min_streak":2}`, 409, off)
	s.refuses("PUT flags/plain/ramp", `{"steps":[{"percent":5,"hours":1},{"percent":7.5}]}`, 409, off)
	file := must(s.Flags.Export(ctx, "plain"))
	file.Flags[0].Percent = new(0.5)
	_, err := s.Flags.Apply(ctx, rollout.Application{File: file, DryRun: true})
	same(t, "a dry run is refused", strings.Contains(fmt.Sprint(err), off), true)
	s.expect("PATCH flags/plain", `{"enabled":false,"percent":50.5}`, 200, "")
	s.expect("PATCH flags/plain", `{"enabled":true,"percent":5}`, 200, "")
	s.expect("PATCH flags/fraction", `{"percent":1.5}`, 200, "") // it is off for them already
	s.expect("PUT flags/new", `{"enabled":true,"percent":0.5}`, 201, "")

	warned := releaser.open("/flags/plain").press("Save", "percent", "5.5").shows("Not saved yet", "5.5% is no whole percentage")
	s.expect("GET flags/plain", "", 200, `{"percent":5}`)
	releaser.open("/flags/plain").press("Start the ramp", "steps", "7.5 100").shows("7.5% is no whole percentage")
	warned.press("Save")
	same(t, "the flags that are on", s.fetchAsAnSDK(), []string{})
}

func TestTheLinesForUnleashSendExposure(t *testing.T) {
	t.Parallel()
	n, s := newNode(t), newSite(t)
	s.load("active", "ada 2026-01-14")
	s.expect("PUT flags/f", `{"enabled":true,"percent":0,"variants":[{"key":"a","weight":1,"value":1}],
		"rules":[{"percent":0,"conditions":[{"attribute":"os","op":"in","values":["ios"]}]}]}`, 201, "")
	s.expect("PUT flags/f/ramp", `{"rule":1,"steps":[{"percent":50},{"percent":100}],"guardrails":[{"event":"active"}]}`, 200, "")
	s.clock.Advance(time.Hour)
	check(s.Flags.AdvanceRamps(ctx))
	s.expect("GET flags/f/ramp", "", 200, `{"step":1,"progress":{"no_exposure":true,"missing":true}}`)
	page := s.staff(access.Viewer).open("/flags/f").shows("the guardrails see nothing")

	app := page.Find("details pre").First().Text() + `
		unleash.once('synchronized', () => {
			const users = Array.from({length: 200}, (_, n) => ({userId: 'user ' + n, properties: {os: 'ios'}}))
			console.log(users.filter((user, n) => n % 2 ? unleash.isEnabled('f', user) : unleash.getVariant('f', user).enabled).length)
			setTimeout(() => {}, 1500)
		})`
	check(os.WriteFile(filepath.Join(n.dir, "app.mjs"), []byte(app), 0o600))
	cmd := n.command("--no-deprecation", "app.mjs")
	cmd.Env = append(os.Environ(), "TMPDIR="+n.dir, "PUNCHCARD_KEY="+s.newKey(access.ScopeDefinitions))
	on := must(strconv.Atoi(strings.TrimSpace(string(must(cmd.Output())))))
	check(s.Flags.Flush(ctx))
	s.expect("GET flags/f/exposure", "", 200, fmt.Sprintf(`{"days":[{"on":%d,"off":%d}]}`, on, 200-on))
	same(t, "the guardrail sees nothing", must(s.Flags.Progress(ctx, "f")).NoExposure, false)
}

func TestUnleashsSDKsGetFlagsInAnOutage(t *testing.T) {
	t.Parallel()
	s := newSpoolingSite(t)
	s.expect("PUT flags/f", `{"enabled":true,"percent":100}`, 201, "")
	key := s.newKey(access.ScopeDefinitions)
	s.beginOutage()
	s.expect("GET /api/client/features", "", 200, `{"features":[{"name":"f","enabled":true}]}`, "Authorization", key)
	s.expect("GET /api/client/features", "", 503, "", "Authorization", "a newer key") // a 401 would stop it for good
}
