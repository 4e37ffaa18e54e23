package Uncontended::Compare::Report::Html;

# Results as one page that needs no other file.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                           qw(uniq);
use Uncontended::Compare::Report::Charts qw(ratio_chart scaling_chart);
use Uncontended::Compare::Report::Table
  qw(cell_label figure finished_cells method_lines settings_text top_waits);

our @EXPORT_OK = qw(html_report);

my $style = <<'END';
body { font: 15px/1.45 system-ui, sans-serif; color: #111827; background: #fff;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2rem } h3, figcaption { font-size: 1em; font-weight: 600; margin: 0 0 .3rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .6rem; text-align: right; border-bottom: 1px solid #e5e7eb }
.text { text-align: left } .faster { color: #0b6b36 } .slower { color: #b3261e }
.note { color: #4b5563; margin: .2rem 0 } svg { max-width: 100%; height: auto }
.grid { display: grid; gap: 1.5rem; grid-template-columns: repeat(auto-fill, minmax(26rem, 1fr)) }
.grid table { width: 100% } figure { margin: 0 }
.bar { width: 5.5rem; background: linear-gradient(to right, var(--colour) var(--share), #fff 0) }
.base { --colour: #d1d5db } .test { --colour: #bcd4f6 }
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

sub summary_row ($number, $cell)
{
	my $summary = $cell->{summary};

	return row(
		tag('td', $number),
		tag('td', cell_label($cell), 'text'),
		(map { tag('td', figure($summary->{$_}{tps})) } qw(base test)),
		tag('td', sprintf '%.2f', $summary->{ratio}),
		tag('td', sprintf '%.2f to %.2f', @$summary{qw(low high)}),
		tag('td',
			$summary->{verdict},
			$summary->{verdict} =~ / / ? 'text' : "text $summary->{verdict}")
	);
}

sub summary (@cells)
{
	return '<table>',
	  row(
		tag('th', ''),
		tag('th', 'cell', 'text'),
		(   map { tag('th', $_) } 'base tps',
			'test tps', 'ratio', '95% interval'),
		tag('th', 'test is', 'text')),
	  (map { summary_row($_ + 1, $cells[$_]) } keys @cells), "</table>\n";
}

sub scaling (@cells)
{
	my $name = sub ($cell) {
		return join ', ', $cell->{workload},
		  settings_text($cell->{settings}) || ();
	};
	my @figures;

	for my $title (uniq map { $name->($_) } @cells)
	{
		my @curve = grep { $name->($_) eq $title } @cells;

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
		@bars);
}

sub details ($cell)
{
	my @measures = (
		[ p50_ms => 'median latency, ms' ],
		[ p99_ms => '99th percentile, ms' ],
		[ server_cpu_us => 'server CPU, microseconds a transaction' ],
		[ driver_cpu_us => 'driver CPU, microseconds a transaction' ],
		[ wal_mb_per_s => 'WAL, MB a second' ]);
	my $measure_row = sub ($key, $title) {
		return row(
			tag('td', $title, 'text'),
			map { tag('td', figure($cell->{summary}{$_}{$key})) }
			  qw(base test));
	};

	return '<section><table>',
	  row(
		tag('th', cell_label($cell), 'text'),
		map { tag('th', $_) } qw(base test)),
	  (map { $measure_row->(@$_) } @measures),
	  (map { wait_row($cell, $_) }
		  uniq map { $_->[0] } map { top_waits($cell, $_) } qw(base test)),
	  "</table></section>\n";
}

sub html_report ($results)
{
	my @cells = finished_cells($results);
	my ($chart) = @cells ? ratio_chart(@cells) : '';

	return join '',
	  qq{<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8">\n},
	  qq{<meta name="viewport" content="width=device-width">\n},
	  "<title>pgbench-compare</title>\n<style>\n$style</style>\n",
	  tag('h1', 'Test against base'),
	  (map { tag('p', $_, 'note') } method_lines($results)),
	  tag('h2', 'Throughput'), summary(@cells),
	  $chart // tag(
		'p', 'For charts, install gnuplot and run --resume on this folder.',
		'note'),
	  scaling(@cells), tag('h2', 'Latency, CPU and waits'),
	  tag(
		'p',
		'Waits are shares of the active sessions, sampled during the warm-up run.',
		'note'),
	  '<div class="grid">', (map { details($_) } @cells), "</div>\n</html>\n";
}

1;
