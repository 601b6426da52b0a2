package answer

import (
	"context"
	"errors"

	"muster/internal/board"
	"muster/internal/provider"
	"muster/internal/socket"
	"muster/internal/text"
)

// An exchange is an offer from the hook and then, if the dashboard answers, a verdict and a receipt.
type (
	offer struct {
		provider.Asked
		Session string `json:"session"`
		// Token is this wait's own, so that no answer passes from one request to a like one.
		Token string `json:"token"`
	}
	verdict struct {
		Token  string       `json:"token"`
		Answer board.Answer `json:"answer"`
	}
	receipt struct {
		Gone    bool   `json:"gone,omitempty"`
		Refusal string `json:"refusal,omitempty"`
	}
)

// call connects to a hook and reads its offer. With no error, the caller closes the link.
func call(ctx context.Context, path string) (socket.Link, offer, error) {
	l, err := socket.Dial(ctx, path)
	if err != nil {
		return l, offer{}, err
	}
	var o offer
	if err := l.Receive(&o); err != nil {
		return socket.Link{}, offer{}, errors.Join(err, l.Close())
	}
	return l, o, nil
}

// deliver gives a verdict to the hook that listens at path.
func deliver(ctx context.Context, path string, v verdict) error {
	l, _, err := call(ctx, path)
	if err != nil {
		return board.ErrRequestGone
	}
	defer func() { _ = l.Close() }()
	var r receipt
	switch {
	case l.Send(v) != nil:
		return board.ErrRequestGone
	case l.Receive(&r) != nil:
		return errors.New("the hook did not confirm it; see the agent's pane")
	case r.Gone:
		return board.ErrRequestGone
	case r.Refusal != "":
		return errors.New(text.Line(r.Refusal))
	}
	return nil
}
