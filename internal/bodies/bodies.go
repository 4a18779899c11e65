// Package bodies reads the bodies of requests, within a limit for each and a budget of memory for all together.
package bodies

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/sync/semaphore"

	"github.com/punchcard-app/punchcard/bitstore/fault"
	"github.com/punchcard-app/punchcard/internal/words"
)

// Limit bounds one body.
type Limit struct {
	Bytes int64
	// Values, when set, bounds the names, values and brackets of its JSON. Decoding takes far more for each than its text does.
	Values int
	// FromAnyone says that the body is read before its sender has shown a key or a session.
	FromAnyone bool
}

const (
	// A body up to this size never waits, so large requests cannot hold up check-ins.
	smallBytes = 4 << 10

	readingBytes  = 48 << 20
	decodingBytes = 192 << 20
	// Decoding and checking a body takes up to this much for each byte and each value.
	costOfAByte, costOfAValue = 6, 400

	longestWait = 10 * time.Second
)

// The budgets are the process's. A slow sender holds only one for reading, and a slow stranger only the one for anyone.
var (
	reading           = semaphore.NewWeighted(readingBytes)
	readingFromAnyone = semaphore.NewWeighted(readingBytes)
	decoding          = semaphore.NewWeighted(decodingBytes)
)

var errBusy = fault.New(fault.RateLimited, "too_many_large_requests", "this server is busy with other large requests; try again shortly")

func reserve(ctx context.Context, budget *semaphore.Weighted, bytes int64) error {
	waiting, cancel := context.WithTimeoutCause(ctx, longestWait, errBusy)
	defer cancel()
	if budget.Acquire(waiting, bytes) != nil {
		return context.Cause(waiting)
	}
	return nil
}

// With reads a body, and runs use when there is memory for it. The length is -1 if it is not known.
func With(ctx context.Context, source io.Reader, length int64, limit Limit, use func(body []byte) error) error {
	if length > limit.Bytes {
		return &http.MaxBytesError{Limit: limit.Bytes}
	}
	body, err := read(source, nil, smallBytes)
	if err != nil {
		return err
	}
	if len(body) <= smallBytes {
		return use(body)
	}
	if length < 0 {
		length = limit.Bytes
	}
	budget := reading
	if limit.FromAnyone {
		budget = readingFromAnyone
	}
	if err := reserve(ctx, budget, length); err != nil {
		return err
	}
	body, err = read(source, body, length)
	held := min(int64(len(body)), length)
	budget.Release(length - held)
	defer budget.Release(held)
	if err != nil {
		return err
	}
	if int64(len(body)) > limit.Bytes {
		return &http.MaxBytesError{Limit: limit.Bytes}
	}
	return decode(ctx, body, limit, use)
}

// read adds to a body until it ends or has more than most bytes.
func read(source io.Reader, start []byte, most int64) ([]byte, error) {
	body, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(start), source), most+1))
	if err != nil {
		return nil, echo.NewHTTPError(http.StatusBadRequest, words.Errorf("the request's body cannot be read: %v", err))
	}
	return body, nil
}

func decode(ctx context.Context, body []byte, limit Limit, use func([]byte) error) error {
	if limit.Values > 0 && hasMoreValues(body, limit.Values) {
		return echo.NewHTTPError(http.StatusRequestEntityTooLarge, words.Errorf("the request's body has more than %d values", limit.Values))
	}
	cost := int64(min(len(body)*costOfAByte+separators(body)*costOfAValue, decodingBytes))
	if err := reserve(ctx, decoding, cost); err != nil {
		return err
	}
	defer decoding.Release(cost)
	return use(body)
}

// separators is at least the number of values, less one.
func separators(body []byte) (count int) {
	for _, separator := range []byte(",:[]{}") {
		count += bytes.Count(body, []byte{separator})
	}
	return count
}

func hasMoreValues(body []byte, most int) bool {
	if separators(body) < most {
		return false
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	for range most + 1 {
		if _, err := decoder.Token(); err != nil { // the end, or a fault that its user will name
			return false
		}
	}
	return true
}

// Serve is [With] for a handler that reads the request's body itself.
func Serve(c echo.Context, limit Limit, next echo.HandlerFunc) error {
	r := c.Request()
	if r.ContentLength == 0 {
		return next(c)
	}
	return With(r.Context(), r.Body, r.ContentLength, limit, func(body []byte) error {
		r.Body = io.NopCloser(bytes.NewReader(body))
		return next(c)
	})
}

// ServeUpload is for a file that is on disk by now. Two at once leave room for other requests.
func ServeUpload(c echo.Context, next echo.HandlerFunc) error {
	const cost = decodingBytes * 2 / 5
	if err := reserve(c.Request().Context(), decoding, cost); err != nil {
		return err
	}
	defer decoding.Release(cost)
	return next(c)
}
