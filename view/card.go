package view

import (
	"slices"
	"strings"

	"muster/internal/board"
)

// leastRule and leastBranch are the fewest cells that a card's rule, with its blanks, and its branch are drawn in.
const leastRule, leastBranch = 4, 6

// card draws a card's name, then a rule, then its branch and git facts. The facts come before the branch when room is short.
func (p painter) card(card *board.Card) line {
	var name line
	if card.Host != "" {
		name = line{untrusted(card.Host+":", p.accent)}
	}
	branch := line{untrusted(card.TellingBranch(), p.dim)}
	nameWidth := p.width
	if card.Stale {
		branch = line{{"stale", p.yellow}}
		nameWidth -= leastRule + branch.width()
	}
	facts := p.cardFacts(card, name.width()+cells(harmless(card.Title())), branch.width())
	if len(facts) > 0 {
		nameWidth -= facts.width() + leastRule - 1
	}
	name = append(name, p.cardTitle(card.Title(), nameWidth-name.width())...)
	name = p.cut(name, nameWidth)
	room := p.width - name.width() - leastRule - facts.width()
	if branch.width() > 0 && room >= min(leastBranch, branch.width()) {
		branch = append(line{blanks(1)}, p.cut(branch, room)...)
	} else {
		branch = nil
	}
	branch = append(branch, facts...)
	ruleWidth := p.width - name.width() - branch.width() - 1
	if ruleWidth <= 0 {
		return name
	}
	return slices.Concat(name, line{blanks(1), {strings.Repeat(p.rule, ruleWidth), p.dim}}, branch)
}

// cardFacts returns a card's git facts and then its verdict. On a narrow screen the facts are marks, which may take half of
// the line from its name. The verdict comes before them, and may take more.
func (p painter) cardFacts(card *board.Card, titleWidth, branchWidth int) line {
	if card.Stale || card.Git == nil {
		return nil
	}
	facts := card.Git
	if card.Verdict() == board.Landed {
		// Its counts would only mislead.
		facts = &board.GitFacts{}
	}
	room := p.width - min(titleWidth, p.width/2) - leastRule
	verdict := p.verdict(card, max(room, min(len(" x conflicts"), p.width*3/5)))
	if number := p.pullNumber(card.PullRequest); number.width()+verdict.width() <= room {
		verdict = append(number, verdict...)
	}
	if p.screenWidth < wideFrom {
		return append(p.gitMarks(facts, room-verdict.width()), verdict...)
	}
	words := p.gitWords(facts)
	if len(words) > 0 && len(verdict) > 0 {
		words = append(words, p.separator())
	}
	if words = append(words, verdict...); branchWidth > 0 && len(words) > 0 {
		words = append(line{p.separator()}, words...)
	}
	return words
}

// cardTitle shortens "project/worktree" on both sides of its last slash, since either may be what tells it apart.
func (p painter) cardTitle(title string, width int) line {
	slash := strings.LastIndexByte(title, '/')
	if slash <= 0 {
		return line{untrusted(title, p.bold)}
	}
	project := line{untrusted(title[:slash], p.bold)}
	own := line{untrusted(title[slash:], p.bold)}
	return slices.Concat(p.cut(project, max(width-own.width(), width/3)), own)
}
