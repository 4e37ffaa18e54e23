package Uncontended::Build::Prefixes;

# Building the stack patch by patch.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use Uncontended::Build::Tree;
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(read_file);
use Uncontended::Stack::Project qw(log_path);
use Uncontended::Stack::Series  qw(series);

our @EXPORT_OK = qw(prefix_tree check_series);

# The build of the first $count patches.  All prefixes share one tree, so each
# replaces the last.
sub prefix_tree ($count)
{
	my @patches = series();

	splice @patches, $count;
	say $count ? "Up to $patches[-1]{name}" : 'With no patches';
	return Uncontended::Build::Tree->new(
		name => 'prefix',
		patches => \@patches);
}

sub check_series ()
{
	my @patches = series();

	for my $count (0 .. @patches)
	{
		prefix_tree($count)->compiled;

		# The first build is only what the others start from.
		my $log = log_path('prefix-compiling');
		my @warnings = $count ? read_file($log) =~ /^(.*warning:.*\n)/mg : ();
		fail(
			join('',
				"patch $patches[$count - 1]{name} builds with warnings:\n",
				@warnings),
			"The whole log is $log") if @warnings;
	}
	say scalar @patches, ' passed, 0 failed';
	return;
}

1;
