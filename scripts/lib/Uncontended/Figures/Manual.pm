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
use List::Util                           qw(first uniq);
use Uncontended::Compare::Report::Method qw(method_lines);
use Uncontended::Compare::Report::Table  qw(summary_rows);
use Uncontended::Compare::Report::Words  qw(cell_name figure interval_text);
use Uncontended::Compare::Results;
use Uncontended::Figures::Rows  qw(row_cells);
use Uncontended::Stack::Project qw(root);
use Uncontended::Stack::Series  qw(headers series);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(decode_bytes put_file read_file);

our @EXPORT_OK = qw(generated_pages write_pages);

my @trailers = qw(Subject Kept-for);

sub markdown ($heading, @rows)
{
	return join '', map {
		'| ' . join(' | ', map { s/\|/\\|/gr } @$_) . " |\n"
	} $heading, [ ('---') x @$heading ], @rows;
}

sub is_measured ($name)
{
	return grep { -e root() . "/figures/$name$_" } '', '.json', '-few';
}

# A comparison's results, or a table of rows.
sub saved ($name)
{
	my $path = root() . "/figures/$name";

	return -d $path
	  ? Uncontended::Compare::Results->load($path)
	  : decode_bytes(read_file("$path.json"));
}

# Which version gave these figures, and where.
sub origin (@names)
{
	my $sentence = sub ($saved) {
		my ($machine, $version) =
		  ref $saved eq 'HASH'
		  ? @$saved{qw(machine version)}
		  : (
			$saved->machine,
			$saved->side('test')->{version} =~ /pg-uncontended ([\d.]+)/);

		sprintf "%s, on %d CPUs (%s), %s.\n",
		  $version ? "Version $version" : 'Stock alone',
		  @$machine{qw(cpus cpu kernel)};
	};

	return join '', "\n", uniq map { $sentence->(saved($_)) } @names;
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

# The rows of a report's own table, in the manual's words.
sub cell_rows (@cells)
{
	my ($heading, @rows) = summary_rows(@cells);

	@{ $rows[$_] }[ 0, -1 ] =
	  (cell_name($cells[$_]), judged_ratio($cells[$_]{summary}))
	  for keys @rows;
	return $heading, @rows;
}

sub comparison ($name)
{
	my $results = saved($name);

	return join '', markdown(cell_rows($results->cells)), origin($name),
	  sprintf("A cell is %d pairs of about %s s runs.\n",
		@{ $results->plan }{qw(rounds time)}),
	  map  { "- $_\n" }
	  grep { !/\A(?:base|test|machine|method|simulated|verdicts):/ }
	  method_lines($results);
}

# The same cells in those of several comparisons that were measured.
sub columns ($list)
{
	my @names = grep { is_measured($_) } split /,/, $list;
	my @columns =
	  map { [ saved("$_-few")->cells, saved("$_-many")->cells ] } @names;
	my $row = sub ($i) {
		return [
			@{ $columns[0][$i] }{qw(workload clients)},
			map { judged_ratio($_->[$i]{summary}) } @columns
		];
	};

	return markdown(
		[ qw(workload clients), @names ],
		map { $row->($_) } keys @{ $columns[0] }
	) . origin(map { "$_-few" } @names);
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

		return [ cell_name($cell), $cell->{clients},
			map { $both->($_) } @keys ];
	};

	return markdown(
		[
			qw(workload clients),
			'context switches',
			'server CPU, us',
			'p99 latency, ms'
		],
		map { $row->($_) } saved($name)->cells) . origin($name);
}

sub rows ($name)
{
	return markdown(
		[ '', qw(base test), 'test / base (95%)' ],
		map { row_cells($_) } @{ saved($name)->{rows} }) . origin($name);
}

sub chart_row ($name, $label, $work, $patches)
{
	return [ $work, $patches, 'not measured yet', '' ]
	  unless is_measured($name);

	my $saved = saved($name);
	my $row =
	  first { $_->[0] =~ /$label/ }
	  ref $saved eq 'HASH'
	  ? map { row_cells($_) } @{ $saved->{rows} }
	  : (cell_rows($saved->cells))[ 1 .. $saved->cells ];

	$row
	  or fail("figures/$name has no row \"$label\"",
		'Mend scripts/cells/charts.');

	my $text = $row->[-1] =~ tr/*//dr;
	my $blocks = sprintf '%.0f', 4 * log($text =~ s/ .*//r) / log 2;
	my $block = $blocks < 0 ? '░' : '█';

	return [ $work, $patches, $text, $block x abs $blocks ];
}

sub chart ($name)
{
	my @lines = map { [ split /\t+/ ] }
	  read_file(root() . '/scripts/cells/charts') =~ /^$name\t+(.+)/mg;

	return markdown([ 'work', 'main patch', 'ours over stock', '' ],
		map { chart_row(@$_) } @lines)
	  . origin(grep { is_measured($_) } map { $_->[0] } @lines);
}

sub patch_link ($patch)
{
	return "[$patch->{name}](../patches/$patch->{name})" =~ s/\.patch\]/]/r;
}

sub patch_row ($patch)
{
	return [ patch_link($patch),
		map { $_ // '' } @{ headers($patch) }{@trailers} ];
}

sub from_sgml ($text)
{
	$text =~
	  s{<xref\s+linkend="guc-([\w-]+)"/>}{'`' . $1 =~ tr/-/_/r . '`'}ge;
	$text =~ s/`uncontended_/`uncontended./g;
	$text =~ s{</?(?:acronym|productname)>}{}g;
	return join ' ', split ' ', $text =~ s{</?\w+>}{`}gr;
}

# The entries that a patch adds to PostgreSQL's own reference of settings.
sub settings_of ($patch)
{
	my $added = $patch->{text} =~ s/^-.*\n//mgr =~ s/^\+//mgr;
	my @entries;

	while ($added =~ m{<term><varname>(uncontended\.\w+)<(.*?)</listitem>}gs)
	{
		my ($name, $entry) = ($1, $2);

		push @entries, join "\n\n", "### $name",
		  (map { from_sgml($_) } $entry =~ m{<para>(.*?)</para>}gs),
		  'Patch: ' . patch_link($patch) . "\n";
	}
	return @entries;
}

sub settings (@)
{
	return join "\n", map { settings_of($_) } series();
}

sub patches (@)
{
	return markdown([ 'patch', @trailers ], map { patch_row($_) } series());
}

sub part ($kind, $name)
{
	return "This has not been measured yet.\n"
	  if $kind =~ /\A(?:comparison|costs|rows)\z/ && !is_measured($name);
	return __PACKAGE__->can($kind)->($name);
}

# What each page with a generated part should hold, by its path.
sub generated_pages ()
{
	return map {
		$_ => read_file($_) =~
		  s/^(<!-- generated: (\w+) ?(\S*) -->\n).*?^(?=<!-- end -->)/"$1" . part("$2", "$3")/gmsre
	} map { root() . "/$_" }
	  qw(README.md docs/results.md docs/patches.md docs/settings.md);
}

sub write_pages ()
{
	my %pages = generated_pages();

	put_file($_, $pages{$_}) for keys %pages;
	return;
}

1;
