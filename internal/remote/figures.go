package remote

import (
	"muster/internal/board"
	"muster/internal/session"
	"muster/internal/text"
)

func safeCount(count int) int { return min(max(count, 0), maxCount) }

func safeGit(g *board.GitFacts) *board.GitFacts {
	if g == nil {
		return nil
	}
	return &board.GitFacts{
		Ahead: safeCount(g.Ahead), Behind: safeCount(g.Behind),
		Changed: safeCount(g.Changed), Untracked: safeCount(g.Untracked),
		Insertions: safeCount(g.Insertions), Deletions: safeCount(g.Deletions),
	}
}

func safeContext(c session.Context) session.Context {
	return session.Context{Tokens: safeCount(c.Tokens), Window: safeCount(c.Window)}
}

func safeUsage(u session.Usage) session.Usage {
	return session.Usage{Tokens: safeCount(u.Tokens), CostUSD: min(max(u.CostUSD, 0), maxCount)}
}

func safeRateLimits(limits []session.RateLimit) []session.RateLimit {
	const most = 8
	var safe []session.RateLimit
	for _, limit := range limits[:min(len(limits), most)] {
		safe = append(safe, session.RateLimit{
			Window: text.Line(limit.Window), UsedPercent: min(max(limit.UsedPercent, 0), 100), ResetsAt: safeTime(limit.ResetsAt),
		})
	}
	return safe
}
