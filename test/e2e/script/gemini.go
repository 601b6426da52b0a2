package script

import (
	"encoding/json"
	"net/http"
	"strings"
)

// generate is Google's generateContent API, which Gemini CLI speaks.
type generate struct{}

// geminiHandler tells the conversation's requests from those that choose a model or write a summary, which are not streamed.
func (m *Model) geminiHandler(w http.ResponseWriter, r *http.Request) {
	if strings.HasSuffix(r.URL.Path, ":streamGenerateContent") {
		m.handler(generate{})(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	answer := generate{}.answer(object{"text": `{"complexity_reasoning":"x","complexity_score":1}`})
	_ = json.NewEncoder(w).Encode(answer)
}

func (generate) parse(_ string, body []byte) (turn, error) {
	type part struct {
		Text             string
		FunctionResponse *struct {
			Response struct{ Output, Error string }
		}
	}
	var req struct {
		Contents []struct {
			Role  string
			Parts []part
		}
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return turn{}, err
	}
	t := turn{tools: geminiTools{}}
	for _, message := range req.Contents {
		var texts []string
		for _, p := range message.Parts {
			if p.FunctionResponse != nil {
				t.result(p.FunctionResponse.Response.Output+p.FunctionResponse.Response.Error, false)
			} else if message.Role == "user" && p.Text != "" {
				texts = append(texts, p.Text)
			}
		}
		if len(texts) > 0 {
			t.prompt(strings.Join(texts, "\n"))
		}
	}
	return t, nil
}

func (generate) begin(stream, turn) {}

func (d generate) say(out stream, text string) { out.data(encode(d.answer(object{"text": text}))) }

func (d generate) call(out stream, c call) {
	out.data(encode(d.answer(object{"functionCall": object{"name": c.name, "args": c.input}})))
}

func (generate) answer(part object) object {
	return object{
		"candidates": []object{{"content": object{"role": "model", "parts": []object{part}}, "finishReason": "STOP"}},
		"usageMetadata": object{
			"promptTokenCount": InputTokens, "candidatesTokenCount": OutputTokens, "totalTokenCount": InputTokens + OutputTokens,
		},
	}
}

type geminiTools struct{}

func (geminiTools) shell(command string) call {
	return call{name: "run_shell_command", input: Args{"command": command}}
}

// ask adds nothing, since Gemini asks about any command by default.
func (t geminiTools) ask(command string) call { return t.shell(command) }

func (geminiTools) write(path, content string) call {
	return call{name: "write_file", input: Args{"file_path": path, "content": content}}
}

func (geminiTools) mcp(server, tool string, args Args) call {
	return call{name: "mcp_" + server + "_" + tool, input: args}
}
