package remote

import "muster/internal/board"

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

func safeContext(c board.Context) board.Context {
	return board.Context{Tokens: safeCount(c.Tokens), Window: safeCount(c.Window)}
}

func safeUsage(u board.Usage) board.Usage {
	return board.Usage{Tokens: safeCount(u.Tokens), CostUSD: min(max(u.CostUSD, 0), maxCount)}
}

func safeRateLimits(limits []board.RateLimit) []board.RateLimit {
	const most = 8
	var safe []board.RateLimit
	for _, limit := range limits[:min(len(limits), most)] {
		safe = append(safe, board.RateLimit{
			Window: board.Text(limit.Window), UsedPercent: min(max(limit.UsedPercent, 0), 100), ResetsAt: safeTime(limit.ResetsAt),
		})
	}
	return safe
}
