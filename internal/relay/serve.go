package relay

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"muster/internal/board"
	"muster/internal/proc"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/socket"
	"muster/internal/store"
)

// replyWait is how long a busy agent may take to say what became of an order.
const replyWait = 10 * time.Second

// Server is the process that a plugin runs.
type Server struct {
	Store     store.Store
	Providers provider.Set
	// Lost is given a prompt that was reported as queued, and then did not arrive.
	Lost func(order Order, reason string)
}

// serving is one run of a Server.
type serving struct {
	Server
	agent proc.Process

	mu     sync.Mutex
	orders *json.Encoder
	lastID int
	// awaited has the orders of which the plugin has said nothing, and queued those that it has yet to hand on.
	awaited map[int]chan reply
	queued  map[int]Order
}

// Serve relays orders to the agent that started this process, until it closes replies or ctx ends. For a headless one it returns at once.
func (s Server) Serve(ctx context.Context, name session.Provider, replies io.Reader, orders io.Writer) error {
	p := s.Providers.Get(name)
	if p.Relays == nil {
		return errors.New("this agent has no plugin that takes prompts")
	}
	agent, alive := p.Host(os.Getppid())
	if !alive || !p.Relays(agent) || s.Providers.TaskOf(agent.PID) != "" {
		return nil
	}
	listener, err := socket.Listen(s.Store, nameOf(agent.Process))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	v := &serving{Server: s, agent: agent.Process, orders: json.NewEncoder(orders), awaited: map[int]chan reply{}, queued: map[int]Order{}}
	go socket.Accept(listener, v.exchange)
	ctx, end := context.WithCancel(ctx)
	go func() {
		defer end()
		v.hear(replies)
	}()
	<-ctx.Done()
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, id := range slices.Sorted(maps.Keys(v.queued)) {
		v.Lost(v.queued[id], "the agent closed first")
	}
	return nil
}

func (v *serving) exchange(link socket.Link) {
	var order Order
	if link.Receive(&order) != nil {
		return
	}
	if order.Kind == ring {
		v.pass(Order{Kind: ring})
		return
	}
	link.Allow(2 * replyWait)
	if err := link.FromPerson(v.Providers, v.Store, v.agent); err != nil {
		_ = link.Send(reply{Outcome: board.Refused, Reason: err.Error()}) // Nothing was done.
		return
	}
	select {
	case r := <-v.pass(order):
		_ = link.Send(r) // The sender may have gone, and its order stands.
	case <-time.After(replyWait):
	}
}

// pass gives the plugin an order, and returns where its first reply will come.
func (v *serving) pass(order Order) <-chan reply {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.lastID++
	order.ID = v.lastID
	first := make(chan reply, 1)
	if order.Kind != ring {
		v.awaited[order.ID] = first
		v.queued[order.ID] = order
	}
	_ = v.orders.Encode(order) // With the plugin gone, this process ends.
	return first
}

func (v *serving) hear(replies io.Reader) {
	for lines := json.NewDecoder(replies); ; {
		var r reply
		if lines.Decode(&r) != nil {
			return
		}
		v.take(r)
	}
}

func (v *serving) take(r reply) {
	v.mu.Lock()
	defer v.mu.Unlock()
	order, isOpen := v.queued[r.ID]
	if first := v.awaited[r.ID]; first != nil {
		first <- r
		delete(v.awaited, r.ID)
	} else if isOpen && r.Outcome == board.Refused {
		v.Lost(order, r.Reason)
	}
	if r.Outcome != board.Queued {
		delete(v.queued, r.ID)
	}
}
