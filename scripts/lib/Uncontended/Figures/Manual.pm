package Uncontended::Figures::Manual;

# The generated parts of the manual.
#
# A page marks each with a pair of comments, and keeps its own words around them:
#
#   <!-- generated: KIND NAME -->
#   <!-- end -->

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Compare::Report::Method qw(method_lines);
use Uncontended::Compare::Report::Words
  qw(figure flush_text interval_text settings_text);
use Uncontended::Compare::Results;
use Uncontended::Figures::Rows  qw(row_cells);
use Uncontended::Stack::Project qw(root);
use Uncontended::Stack::Series  qw(headers series);
use Uncontended::Sys::Files     qw(decode_bytes put_file read_file);

our @EXPORT_OK = qw(generated_pages write_pages);

my @trailers = qw(Subject Kept-for Drop-when Upstream-status Idea-from);

sub markdown ($heading, @rows)
{
	return join '', map {
		'| ' . join(' | ', map { s/\|/\\|/gr } @$_) . " |\n"
	} $heading, [ ('---') x @$heading ], @rows;
}

sub saved ($name)
{
	return Uncontended::Compare::Results->load(root() . "/figures/$name");
}

sub judged_ratio ($summary)
{
	my $ratio = interval_text($summary);
	my $verdict = $summary->{verdict};

	return
		$verdict =~ /\A(?:faster|slower)\z/ ? "**$ratio**"
	  : $verdict eq 'no clear difference'   ? $ratio
	  :                                       "$ratio, $verdict";
}

sub cell_row ($cell)
{
	my $summary = $cell->{summary};

	return [
		join(', ', $cell->{workload}, settings_text($cell->{settings}) || ()),
		$cell->{clients},
		flush_text($cell),
		(map { figure($summary->{$_}{tps}) } qw(base test)),
		judged_ratio($summary)
	];
}

sub cells ($name)
{
	return markdown(
		[
			qw(workload clients),
			'WAL flush',
			'base tps',
			'test tps',
			'ratio (95%)'
		],
		map { cell_row($_) } saved($name)->cells);
}

sub comparison ($name)
{
	return join '', cells($name), "\n",
	  map { "- $_\n" } method_lines(saved($name));
}

# The same cells in several comparisons, side by side.
sub columns ($list)
{
	my @names = split /,/, $list;
	my %cells = map {
		my $name = $_;
		$name => [
			map    { saved($_)->cells }
			  grep { -d root() . "/figures/$_" } "$name-few",
			"$name-many"
		]
	} @names;
	my $first = $cells{ $names[0] };
	my $row = sub ($i) {
		return [
			@{ $first->[$i] }{qw(workload clients)},
			figure($first->[$i]{summary}{base}{tps}),
			map {
				$_
				  ? judged_ratio($_->{summary})
				  : 'could not be measured here'
			} map { $cells{$_}[$i] } @names
		];
	};

	return markdown([ qw(workload clients), 'stock tps', @names ],
		map { $row->($_) } keys @$first);
}

# What a transaction costs, rather than how many there are.
sub costs ($name)
{
	my @keys = qw(context_switches server_cpu_us p99_ms);
	my $row = sub ($cell) {
		my @sides = @{ $cell->{summary} }{qw(base test)};
		my $both = sub ($key) {
			join ' / ', map { figure($_->{$key}) } @sides;
		};

		return [ @{ cell_row($cell) }[ 0, 1 ], map { $both->($_) } @keys ];
	};

	return markdown(
		[
			qw(workload clients),
			'context switches',
			'server CPU, us',
			'p99 latency, ms'
		],
		map { $row->($_) } saved($name)->cells);
}

sub rows ($name)
{
	my $table = decode_bytes(read_file(root() . "/figures/$name.json"));

	return markdown(
		[ '', qw(base test), 'test / base (95%)' ],
		map { row_cells($_) } @{ $table->{rows} })
	  . sprintf "\n- machine: %d CPUs (%s), %s\n",
	  @{ $table->{machine} }{qw(cpus cpu kernel)};
}

sub patch_row ($patch)
{
	my $name = $patch->{name} =~ s/\.patch\z//r;
	my @cells = map { $_ // '' } @{ headers($patch) }{@trailers};

	return [ "[$name](../patches/$patch->{name})", @cells ];
}

sub patches (@)
{
	return markdown([ 'patch', @trailers ], map { patch_row($_) } series());
}

# What each page with a generated part should hold, by its path.
sub generated_pages ()
{
	my %make =
	  map { $_ => __PACKAGE__->can($_) }
	  qw(cells columns comparison costs rows patches);

	return map {
		$_ => read_file($_) =~
		  s/^(<!-- generated: (\w+) ?(\S*) -->\n).*?^(?=<!-- end -->)/"$1" . $make{$2}->("$3")/gmsre
	} map { root() . "/$_" } qw(README docs/results.md docs/patches.md);
}

sub write_pages ()
{
	my %pages = generated_pages();

	put_file($_, $pages{$_}) for keys %pages;
	return;
}

1;
