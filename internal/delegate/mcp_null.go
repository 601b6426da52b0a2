package delegate

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// singleTypes takes "null" out of the types inferred for pointers and slices.
// Some clients turn a list of types into anyOf, for which some models' APIs refuse the whole request.
func singleTypes(schema *jsonschema.Schema) {
	if len(schema.Types) == 2 && schema.Types[0] == "null" {
		schema.Type = schema.Types[1]
		schema.Types = nil
	}
	for _, property := range schema.Properties {
		singleTypes(property)
	}
	if schema.Items != nil {
		singleTypes(schema.Items)
	}
}

// omitNulls takes a null argument, or an empty choice, for one that was left out, as models mean it, before the schema can refuse it.
func omitNulls(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if call, ok := request.(*mcp.CallToolRequest); ok && call.Params != nil {
			call.Params.Arguments = withoutNulls(call.Params.Arguments)
		}
		return next(ctx, method, request)
	}
}

// withoutNulls leaves what it cannot read for the schema to refuse.
func withoutNulls(arguments json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return arguments
	}
	deleteNulls(value)
	pruned, err := json.Marshal(value)
	if err != nil {
		return arguments
	}
	return pruned
}

func deleteNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(name string, member any) bool {
			// No list of choices has the empty string, which some services refuse there.
			isChoice := slices.Contains([]string{"provider", "access", "isolation", "mode", "status", "until"}, name)
			return member == nil || member == "" && isChoice
		})
		for _, member := range value {
			deleteNulls(member)
		}
	case []any:
		for _, item := range value {
			deleteNulls(item)
		}
	}
}
