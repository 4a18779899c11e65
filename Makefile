VERSION ?= $(shell git describe --tags --always --dirty)
TARGETS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

.PHONY: dist
dist:
	rm -rf dist
	for target in $(TARGETS); do \
		CGO_ENABLED=0 GOOS=$${target%-*} GOARCH=$${target#*-} go build -trimpath -o dist/punchcard-$$target \
			-ldflags "-s -w -X github.com/punchcard-app/punchcard/internal/cli.version=$(VERSION)" . || exit 1; \
	done
	cd dist && shasum -a 256 punchcard-* > SHA256SUMS
