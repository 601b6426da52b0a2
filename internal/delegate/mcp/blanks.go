package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// omitNulls takes a null argument, or an empty choice, for one that was left out, as models mean it, before the schema can refuse it.
func omitNulls(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if call, ok := request.(*sdk.CallToolRequest); ok && call.Params != nil {
			call.Params.Arguments = without(call.Params.Arguments, isLeftOut)
		}
		return next(ctx, method, request)
	}
}

func isLeftOut(name string, value any) bool {
	// No list of choices has the empty string, which some services refuse there.
	isChoice := slices.Contains([]string{"provider", "access", "isolation", "mode", "status", "until"}, name)
	return value == nil || value == "" && isChoice
}

// isEmpty is for the members of a reply, each of which costs its reader tokens. An empty list of groups is the whole answer.
func isEmpty(name string, value any) bool {
	list, isList := value.([]any)
	return value == nil || value == "" || isList && len(list) == 0 && name != "groups"
}

// without returns a document without the members, at any depth, that are blank. It leaves one that it cannot read as it is.
func without(document json.RawMessage, isBlank func(name string, value any) bool) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) != nil {
		return document
	}
	deleteBlanks(value, isBlank)
	pruned, err := json.Marshal(value)
	if err != nil {
		return document
	}
	return pruned
}

func deleteBlanks(value any, isBlank func(name string, value any) bool) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, isBlank)
		for _, member := range value {
			deleteBlanks(member, isBlank)
		}
	case []any:
		for _, item := range value {
			deleteBlanks(item, isBlank)
		}
	}
}
