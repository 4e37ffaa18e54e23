package Uncontended::Compare::Report::Html;

# Results as one page that needs no other file.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                               qw(uniq);
use Uncontended::Compare::Report::Advice     qw(advice);
use Uncontended::Compare::Report::Charts     qw(ratio_chart scaling_chart);
use Uncontended::Compare::Report::Conclusion qw(conclusion);
use Uncontended::Compare::Report::Method     qw(method_lines);
use Uncontended::Compare::Report::Words
  qw(cell_label cell_name figure finished_cells flush_text detail_rows top_waits);

our @EXPORT_OK = qw(html_report);

my $style = <<'END';
body { font: 15px/1.45 system-ui, sans-serif; color: #111827; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
p, li, h3, figcaption, .text { overflow-wrap: anywhere }
h1 { font-size: 1.5em } h2 { font-size: 1.2em; margin-top: 2rem }
h3, figcaption { font-size: 1em; font-weight: 600; margin: 0 0 .3rem }
#conclusion { font-size: 1.15em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; width: 100% }
th, td { padding: .2rem .5rem; text-align: right; border-bottom: 1px solid #e5e7eb }
.text { text-align: left } .faster { color: #0b6b36 } .slower { color: #b3261e }
.note { color: #4b5563; margin: .2rem 0 } svg { max-width: 100%; height: auto }
.grid { display: grid; gap: 1.5rem; grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)) }
#summary td[title] { white-space: nowrap } figure { margin: 0 } .narrow { display: none }
.bar { background: linear-gradient(to right, var(--colour) var(--share), #fff 0) }
.base { --colour: #d1d5db } .test { --colour: #bcd4f6 }
@media (max-width: 52rem) {
  body { font-size: 14px; margin: 1rem auto } th, td { padding: .2rem .25rem }
  .wide { display: none } .narrow { display: block }
  #summary tr { display: flex; flex-wrap: wrap; padding: .3rem 0; border-bottom: 1px solid #e5e7eb }
  #summary tr:first-child { display: none } #summary td { border: 0; padding: 0 .6rem 0 0 }
  #summary td:nth-child(2) { flex: 1 0 85%; font-weight: 600 }
  #summary td[title]::before { content: attr(title) " "; color: #4b5563 }
}
END

sub escaped ($text)
{
	return $text =~ s/([&<>"'])/'&#' . ord($1) . ';'/ger;
}

sub tag ($name, $text, $class = undef)
{
	return
		"<$name"
	  . ($class ? " class=\"$class\"" : '') . '>'
	  . escaped($text)
	  . "</$name>";
}

sub row (@cells)
{
	return join '', '<tr>', @cells, "</tr>\n";
}

my @columns = ('WAL flush', 'base tps', 'test tps', 'ratio', '95% interval');

# On a phone there is no heading, and each figure shows its title instead.
sub summary_row ($number, $cell)
{
	my $summary = $cell->{summary};
	my @figures = (
		flush_text($cell),
		(map { figure($summary->{$_}{tps}) } qw(base test)),
		sprintf('%.2f', $summary->{ratio}),
		sprintf('%.2f to %.2f', @$summary{qw(low high)}));

	return row(
		tag('td', $number),
		tag('td', cell_label($cell), 'text'),
		(   map {
				qq{<td title="$columns[$_]">}
				  . escaped($figures[$_]) . '</td>'
			} keys @figures),
		tag('td',
			$summary->{verdict},
			join ' ',
			'text',
			$summary->{verdict} =~ /\A(faster|slower)\z/));
}

sub summary (@cells)
{
	return '<table id="summary">',
	  row(
		tag('th', ''),
		tag('th', 'cell', 'text'),
		(map { tag('th', $_) } @columns),
		tag('th', 'test is', 'text')),
	  (map { summary_row($_ + 1, $cells[$_]) } keys @cells), "</table>\n";
}

# Text in a chart shrinks with it, so a phone gets a chart of its own.
sub ratios (@cells)
{
	my ($wide, $narrow) = map { ratio_chart($_, @cells) } 900, 360;

	return tag('p',
		'For charts, install gnuplot and run --resume on this folder.',
		'note')
	  unless $narrow;
	return
	  qq{<figure class="wide">$wide</figure>\n<figure class="narrow">$narrow</figure>\n};
}

sub scaling (@cells)
{
	my @figures;

	for my $title (uniq map { cell_name($_) } @cells)
	{
		my @curve = grep { cell_name($_) eq $title } @cells;

		push @figures,
		  map { '<figure>' . tag('figcaption', $title) . "$_</figure>\n" }
		  scaling_chart(@curve)
		  if @curve > 1;
	}
	return unless @figures;
	return tag('h2', 'Scaling'), '<div class="grid">', @figures, "</div>\n";
}

sub wait_row ($cell, $event)
{
	my @bars = map {
		sprintf '<td class="bar %s" style="--share: %2$.0f%%">%2$.0f%%</td>',
		  $_,
		  100 * ($cell->{waits}{$_}{$event} // 0)
	} qw(base test);

	return row(
		tag('td', $event eq 'CPU' ? 'running or runnable' : "waiting: $event",
			'text'),
		@bars,
		tag('td', ''));
}

sub details ($results, $cell)
{
	my $measure_row = sub ($title, @figures) {
		return row(tag('td', $title, 'text'), map { tag('td', $_) } @figures);
	};

	return '<section>', tag('h3', cell_label($cell)),
	  (map { tag('p', ucfirst "$cell->{summary}{verdict}: $_.", 'note') }
		  $cell->{summary}{doubt} // ()),
	  '<table>', row(map { tag('th', $_) } '', qw(base test), 'ratio (95%)'),
	  (map { $measure_row->(@$_) }
		  detail_rows($cell, $results->workload($cell))),
	  (map { wait_row($cell, $_) }
		  uniq map { $_->[0] } map { top_waits($cell, $_) } qw(base test)),
	  '</table>',
	  ( map { tag('p', ucfirst, 'note') }
		map { advice($results->data, $cell, $_) } qw(base test)),
	  "</section>\n";
}

sub findings ($results)
{
	my @cells = finished_cells($results) or return;

	return tag('h2', 'Throughput'), ratios(@cells), summary(@cells),
	  scaling(@cells), tag('h2', 'Latency, CPU and waits'),
	  tag(
		'p',
		'Waits are shares of the active sessions, sampled before the timed runs.',
		'note'),
	  '<div class="grid">',
	  (map { details($results, $_) } @cells), "</div>\n";
}

sub html_report ($results)
{
	return join '',
	  qq{<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8">\n},
	  qq{<meta name="viewport" content="width=device-width, initial-scale=1">\n},
	  "<title>pgbench-compare</title>\n<style>\n$style</style>\n",
	  tag('h1', 'Test against base'),
	  '<p id="conclusion">', escaped(conclusion($results)), "</p>\n",
	  findings($results),
	  tag('h2', 'Method'),
	  (map { tag('p', $_, 'note') } method_lines($results)), "\n</html>\n";
}

1;
