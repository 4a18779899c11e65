package webhook_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/punchcard-app/punchcard/bitstore/wallet"
	"github.com/punchcard-app/punchcard/internal/webhook"
)

func TestPost(t *testing.T) {
	const key = "a key of thirty-two bytes, or so"
	const want = `{"type":"reward.granted","timestamp":"1970-01-01T00:00:00Z",` +
		`"data":{"id":"grant_1","user":"7","date":"1970-01-01","at":"1970-01-01T00:00:00Z","points":60,"bonus":50,"streak":7}}`
	mux := http.NewServeMux()
	mux.Handle("/moved", http.RedirectHandler("/hook", http.StatusTemporaryRedirect))
	mux.HandleFunc("/hook", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte(key))
		_, _ = fmt.Fprintf(mac, "%s.%s.%s", r.Header.Get("Webhook-Id"), r.Header.Get("Webhook-Timestamp"), body)
		if string(body) != want || r.Header.Get("Webhook-Id") != "grant_1" ||
			r.Header.Get("Webhook-Signature") != "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)) {
			t.Errorf("got %v %s", r.Header, body)
		}
		w.WriteHeader(http.StatusNoContent)
	})
	receiver := httptest.NewServer(mux)
	defer receiver.Close()
	send := func(path string) error {
		hook := wallet.Webhook{URL: receiver.URL + path, Secret: "whsec_" + base64.StdEncoding.EncodeToString([]byte(key))}
		at := time.Unix(0, 0).UTC()
		data, _ := json.Marshal(wallet.Grant{ID: "grant_1", User: "7", Date: 1, At: at, Points: 60, Bonus: 50, Streak: 7})
		return webhook.Post(t.Context(), hook, wallet.Message{ID: "grant_1", Type: wallet.RewardGranted, At: at, Data: data})
	}
	if err := send("/hook"); err != nil {
		t.Error(err)
	}
	if err := send("/moved"); err == nil || !strings.Contains(err.Error(), "307") {
		t.Errorf("a redirect gave %v", err)
	}
	receiver.Close()
	if err := send("/hook?token=secret"); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a receiver that is down gave %v", err)
	}
}

func TestAPostThatRunsOutOfTimeGivesItsCallersCause(t *testing.T) {
	ctx, giveUp := context.WithCancelCause(t.Context())
	cause := errors.New("no answer within 15 seconds")
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		giveUp(cause)
		<-r.Context().Done()
	}))
	defer receiver.Close()
	if _, err := webhook.PostJSON(ctx, receiver.URL, "text"); err == nil || err.Error() != cause.Error() {
		t.Errorf("got %v", err)
	}
}
