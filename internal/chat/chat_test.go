package chat_test

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/punchcard-app/punchcard/bitstore/alert"
	"github.com/punchcard-app/punchcard/internal/chat"
)

const secret = "SEC-of-the-bot"

func mac(key, message string) string {
	h := hmac.New(sha256.New, []byte(key))
	h.Write([]byte(message))
	return base64.StdEncoding.EncodeToString(h.Sum(nil))
}

// A standIn answers as its service's manual says. It returns the text that people would see, or an answer that refuses it.
type standIn struct {
	take               func(r *http.Request, body gjson.Result) (text, refusal string)
	ok, tooMany        string
	perMinute          int
	waitsAfterTooMany  time.Duration
	refusesWithAStatus bool
}

func isRecent(stamp string, unit time.Duration) bool {
	n, _ := strconv.ParseInt(stamp, 10, 64)
	return time.Since(time.Unix(0, 0).Add(time.Duration(n)*unit)).Abs() < time.Hour
}

var standIns = map[alert.Service]standIn{
	alert.Feishu: {
		ok:                `{"code":0,"msg":"success"}`,
		tooMany:           `{"code":11232,"msg":"frequency limited"}`,
		perMinute:         100,
		waitsAfterTooMany: time.Minute,
		take: func(_ *http.Request, body gjson.Result) (string, string) {
			if stamp := body.Get("timestamp").Str; !isRecent(stamp, time.Second) || body.Get("sign").Str != mac(stamp+"\n"+secret, "") {
				return "", `{"code":19021,"msg":"sign match fail or timestamp is not within one hour from current time"}`
			} else if body.Get("msg_type").Str != "text" || len(body.Raw) > 20<<10 {
				return "", `{"code":9499,"msg":"Bad Request"}`
			}
			return body.Get("content.text").Str, ""
		},
	},
	alert.DingTalk: {
		ok:                `{"errcode":0,"errmsg":"ok"}`,
		tooMany:           `{"errcode":130101,"errmsg":"send too fast"}`,
		perMinute:         20,
		waitsAfterTooMany: 10 * time.Minute,
		take: func(r *http.Request, body gjson.Result) (string, string) {
			q := r.URL.Query()
			stamp := q.Get("timestamp")
			if q.Get("key") != "k" || !isRecent(stamp, time.Millisecond) || q.Get("sign") != mac(secret, stamp+"\n"+secret) {
				return "", `{"errcode":310000,"errmsg":"sign not match"}`
			} else if body.Get("msgtype").Str != "text" || !strings.Contains(body.Get("text.content").Str, "Punchcard") {
				return "", `{"errcode":310000,"errmsg":"keywords not in content"}`
			}
			return body.Get("text.content").Str, ""
		},
	},
	alert.WeCom: {
		ok:                `{"errcode":0,"errmsg":"ok"}`,
		tooMany:           `{"errcode":45009,"errmsg":"api freq out of limit"}`,
		perMinute:         20,
		waitsAfterTooMany: time.Minute,
		take: func(r *http.Request, body gjson.Result) (string, string) {
			if r.URL.Query().Get("key") != "k" {
				return "", `{"errcode":93000,"errmsg":"invalid webhook url"}`
			} else if body.Get("msgtype").Str != "text" || len(body.Get("text.content").Str) > 2048 {
				return "", `{"errcode":40058,"errmsg":"text.content exceed max length"}`
			}
			return body.Get("text.content").Str, ""
		},
	},
	alert.Slack: {ok: "ok", tooMany: "rate_limited", perMinute: 60, waitsAfterTooMany: 30 * time.Second, refusesWithAStatus: true,
		take: func(r *http.Request, body gjson.Result) (string, string) {
			if r.URL.Query().Get("key") != "k" {
				return "", "no_service"
			} else if body.Get("mrkdwn").Type != gjson.False {
				return "", "invalid_payload"
			}
			return html.UnescapeString(body.Get("text").Str), ""
		}},
}

// serve returns an address, and the texts that have arrived there.
func (s standIn) serve(t *testing.T) (string, *[]string) {
	var texts []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		text, refusal := s.take(r, gjson.ParseBytes(body))
		status := http.StatusNotFound
		if len(texts) >= s.perMinute {
			w.Header().Set("Retry-After", "30")
			refusal, status = s.tooMany, http.StatusTooManyRequests
		}
		if refusal == "" && strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
			texts = append(texts, text)
		} else if s.refusesWithAStatus {
			w.WriteHeader(status)
		}
		fmt.Fprint(w, cmp.Or(refusal, s.ok))
	}))
	t.Cleanup(server.Close)
	return server.URL + "/hook?key=k", &texts
}

func TestEachServiceTakesAMessageAndNamesStayText(t *testing.T) {
	const name = `<at user_id="all"></at><!channel><@ada>@all &amp; *x*`
	figures := slices.Repeat([]alert.Reading{{Event: name, Users: 700, Usual: 1000}}, 200)
	n := alert.Notice{Type: alert.Unusual, Date: 20000, Figures: figures}
	post := chat.Poster("https://punchcard.example.com")
	for service, s := range standIns {
		address, texts := s.serve(t)
		to := alert.Destination{Channel: alert.Channel{Service: service, Language: "zh-CN"}, URL: address, Secret: secret}
		for range s.perMinute {
			if err := post(t.Context(), to, n); err != nil {
				t.Fatalf("%s: %v", service, err)
			}
		}
		text := (*texts)[0]
		if strings.ContainsAny(text, "<>@") || !strings.Contains(text, "&amp; *x*”的用户：700，通常约为 1,000（-30%）") ||
			!strings.Contains(text, "另有") || !strings.Contains(text, "\nhttps://punchcard.example.com/change?") {
			t.Errorf("%s shows:\n%s", service, text)
		}
		var paused interface{ RetryAfter() time.Duration }
		if err := post(t.Context(), to, n); !errors.As(err, &paused) || paused.RetryAfter() != s.waitsAfterTooMany {
			t.Errorf("%s, over its limit: %v", service, err)
		}
		*texts, to.URL, to.Secret = nil, address+"wrong", "wrong"
		err := post(t.Context(), to, n)
		refusals := regexp.MustCompile(`19021|310000|93000|no_service`)
		if err == nil || !refusals.MatchString(err.Error()) || strings.Contains(err.Error(), "key=") {
			t.Errorf("%s, with a wrong address and secret: %v", service, err)
		}
	}
}

func TestAnotherKindOfReceiverIsNoSuccess(t *testing.T) {
	address, _ := standIn{ok: "<html>", perMinute: 1, take: func(*http.Request, gjson.Result) (string, string) { return "", "" }}.serve(t)
	to := alert.Destination{Channel: alert.Channel{Service: alert.WeCom}, URL: address}
	if err := chat.Poster("")(t.Context(), to, alert.Notice{Type: alert.Test}); err == nil {
		t.Error("a page was taken for a bot's answer")
	}
}
