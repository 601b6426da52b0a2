package detail

import (
	"cmp"

	"muster/internal/board"
	"muster/internal/provider"
	"muster/internal/session"
	"muster/internal/text"
	"muster/internal/transcript"
)

// maxRead bounds how many attempts of an agent, or failures of a group, have their transcripts read.
const maxRead = 20

// conversationOf returns the conversation of an agent that is no task.
func conversationOf(s board.Subject) provider.Conversation {
	if s.Agent.Record != nil {
		return provider.Conversation{Record: s.Agent.Record}
	}
	c := provider.Conversation{Record: s.Session.Record, Agent: cmp.Or(s.Agent.Thread, s.Agent.ID)}
	if s.Group != nil {
		c.Run = s.Group.RunID
	}
	return c
}

// addAgentStory adds what an agent's transcript tells, and returns that.
func (r Reader) addAgentStory(d *board.Detail, ending provider.RunEnding) transcript.Story {
	c := conversationOf(d.Subject)
	story := r.story(c)
	if d.State == session.Queued {
		story.Fault = nil
	}
	story.Error = cmp.Or(story.Error, text.Body(ending.Errors[c.Agent]))
	tell(d, story)
	return story
}

func (r Reader) addAgent(d *board.Detail, ending provider.RunEnding) {
	s := d.Subject
	c := conversationOf(s)
	story := r.addAgentStory(d, ending)
	if d.State == session.Failed && d.Error == "" && s.Group != nil {
		d.Notes = append(d.Notes, "the agent left no error; the run's logs may say why it failed, once the run has ended")
	}
	for _, request := range s.Session.Requests {
		if asks(request)(s.Agent) {
			d.Requests = append(d.Requests, inFull(request, story)...)
		}
	}
	if keeper := r.Providers.Get(c.Record.Provider).Runs; keeper != nil && c.Run != "" {
		noted := keeper.RunAgent(c)
		d.SetResult(noted.Result)
		if len(noted.Earlier) > 0 {
			current := board.Attempt{ID: c.Agent, State: d.State, Error: d.Error, StartedAt: story.StartedAt, EndedAt: d.EndedAt}
			d.Attempts = append(r.attempts(c, noted.Earlier), current)
		}
	}
}

// attempts lists the earlier attempts at a run's agent.
func (r Reader) attempts(c provider.Conversation, earlier []string) []board.Attempt {
	var attempts []board.Attempt
	for i, thread := range earlier {
		var story transcript.Story
		if len(earlier)-i <= maxRead {
			story = r.story(provider.Conversation{Record: c.Record, Agent: thread, Run: c.Run})
		}
		attempt := board.Attempt{ID: thread, State: session.Stopped, Error: story.Error, StartedAt: story.StartedAt,
			EndedAt: story.UpdatedAt}
		if story.Error != "" {
			attempt.State = session.Failed
		}
		attempts = append(attempts, attempt)
	}
	return attempts
}
