package CompareRun;

# Running scripts/compare from a test.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp                  ();
use JSON::PP                    ();
use Uncontended::Sys::Files     qw(read_if_there write_file);
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Run       qw(try_run);

our @EXPORT_OK = qw(tmp script compare_command compare results leftovers);

my $tmp = File::Temp->newdir(DIR => '/tmp');
my $count = 0;

chmod 0755, "$tmp";
mkdir "$tmp/clusters";

sub tmp ()
{
	return "$tmp";
}

sub script ($name, $text)
{
	write_file("$tmp/$name", $text);
	return "$tmp/$name";
}

# Returns a new folder for the results, and the command.  Later options win.
sub compare_command (@options)
{
	my $out = "$tmp/out " . ++$count;

	return $out,
	  [
		$^X,
		root() . '/scripts/compare',
		'--base',
		$ENV{STOCK_PREFIX},
		'--test',
		$ENV{PATCHED_PREFIX},
		qw(--rounds 2 --time 0.1 --scale 1 --clients 2),
		'--data-dir',
		"$tmp/clusters",
		'--wal-dir',
		"$tmp/clusters",
		'--out',
		$out,
		@options
	  ];
}

# Returns { status, text, dir }.
sub compare ($options, %env)
{
	my ($dir, $command) = compare_command(@$options);
	my (undef, $out, $err) = try_run($command, env => \%env);

	return { status => $? >> 8, text => $out . $err, dir => $dir };
}

sub results ($dir)
{
	return JSON::PP->new->decode(read_if_there("$dir/results.json") // '{}');
}

sub leftovers ()
{
	return glob "$tmp/clusters/*";
}

1;
