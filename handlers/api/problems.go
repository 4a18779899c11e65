package api

import (
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/punchcard-app/punchcard/internal/httperr"
)

// codedError is a problem document with the ID of its cause.
type codedError struct {
	huma.ErrorModel
	Code string `json:"code"`
}

func (s *server) describeCode() {
	problem := s.huma.OpenAPI().Components.Schemas.Map()["ErrorModel"]
	problem.Properties["code"] = &huma.Schema{
		Type:        huma.TypeString,
		Description: "A stable name for the cause.",
		Examples:    []any{"insufficient_points"},
	}
}

// completeProblem gives Huma's own problems a code, and moves the causes of a failed validation into the detail,
// where a person looks for them.
func completeProblem(_ huma.Context, _ string, body any) (any, error) {
	problem, isProblem := body.(*huma.ErrorModel)
	if !isProblem {
		return body, nil
	}
	var causes []string
	for _, cause := range problem.Errors[:min(len(problem.Errors), 3)] {
		causes = append(causes, strings.TrimPrefix(cause.Location+": "+cause.Message, ": "))
	}
	if len(causes) > 0 {
		problem.Detail = strings.Join(causes, "; ")
		problem.Errors = nil
	}
	return &codedError{ErrorModel: *problem, Code: httperr.CodeOf(problem.Status)}, nil
}
