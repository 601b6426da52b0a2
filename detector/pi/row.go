package pi

import (
	"bytes"

	"muster/internal/lenient"
	"muster/internal/session"
	"muster/internal/text"
)

// Answer returns the words and the usage of a line of a child's transcript, if it is the model's.
func Answer(line []byte) (words string, usage session.Usage) {
	type row struct {
		Message struct {
			Role    string `json:"role"`
			Content []struct {
				Text string `json:"text"`
			} `json:"content"`
			Usage struct {
				Input      uint32 `json:"input"`
				Output     uint32 `json:"output"`
				CacheRead  uint32 `json:"cacheRead"`
				CacheWrite uint32 `json:"cacheWrite"`
				Cost       struct {
					Total float64 `json:"total"`
				} `json:"cost"`
			} `json:"usage"`
		} `json:"message"`
	}
	// Most of a transcript is tools' results, which need no decoding.
	if !bytes.Contains(line, []byte(`"assistant"`)) {
		return "", session.Usage{}
	}
	r, _ := lenient.Decode[row](line)
	if r.Message.Role != "assistant" {
		return "", session.Usage{}
	}
	for _, block := range r.Message.Content {
		if block.Text != "" {
			words = text.Prose(block.Text)
		}
	}
	const dearest = 1e9
	u := r.Message.Usage
	usage.Tokens = int(u.Input) + int(u.Output) + int(u.CacheRead) + int(u.CacheWrite)
	if u.Cost.Total > 0 && u.Cost.Total < dearest {
		usage.CostUSD = u.Cost.Total
	}
	return words, usage
}
