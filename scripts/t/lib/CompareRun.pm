package CompareRun;

# Running scripts/compare from a test.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp ();
use JSON::PP   ();
use Test::More;
use Time::HiRes qw(sleep);
use Uncontended::Server::Cluster;
use Uncontended::Sys::Files     qw(read_if_there write_file);
use Uncontended::Stack::Project qw(root);
use Uncontended::Sys::Run       qw(try_run);
use Uncontended::Sys::Scratch;

our @EXPORT_OK =
  qw(tmp script compare_command compare resume results leftovers
  works refused report their_server eventually);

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

# Returns a new folder for the results, and the command.  The options that are
# not given get small values.
sub compare_command (@options)
{
	my $out = "$tmp/out " . ++$count;
	my %long = (c => 'clients', s => 'scale', T => 'time');
	my %defaults = (
		base => $ENV{STOCK_PREFIX},
		test => $ENV{PATCHED_PREFIX},
		qw(rounds 2 time 0.1 scale 1 clients 2),
		(map { ("$_-dir" => "$tmp/clusters") } qw(data wal)),
		out => $out);

	delete @defaults{ map { /\A-([csT])/ ? $long{$1} : /\A--(.+)/ }
		  @options };
	return $out,
	  [
		$^X,
		root() . '/scripts/compare',
		(map { ("--$_", $defaults{$_}) } sort keys %defaults), @options
	  ];
}

# Returns { status, text, dir }.
sub outcome ($dir, $command, %env)
{
	my (undef, $out, $err) = try_run($command, env => \%env);

	return { status => $? >> 8, text => $out . $err, dir => $dir };
}

sub compare ($options, %env)
{
	return outcome(compare_command(@$options), %env);
}

sub resume ($dir, $options = [], %env)
{
	return outcome($dir,
		[ $^X, root() . '/scripts/compare', '--resume', $dir, @$options ],
		%env);
}

# These two take options, or the outcome of a run, and return the outcome.
sub works ($run, $name)
{
	local $Test::Builder::Level =
	  $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)

	$run = compare($run) if ref $run eq 'ARRAY';
	ok($run->{status} == 0 && $run->{text} !~ / line \d+\.$/m, $name)
	  or diag $run->{text};
	return $run;
}

sub refused ($run, $cause, $name)
{
	local $Test::Builder::Level =
	  $Test::Builder::Level + 1;    ## no critic (ProhibitPackageVars)

	$run = compare($run) if ref $run eq 'ARRAY';
	like("$run->{status}\n$run->{text}",
		qr/\A2\n(?=.*^hint: ).*^error: .*$cause/ms, $name);
	return $run;
}

# A run's text report, on one line.
sub report ($run)
{
	return (read_if_there("$run->{dir}/results.txt") // '') =~ s/\s+/ /gr;
}

# A server that is not the comparison's own.
sub their_server ($name, @settings)
{
	return Uncontended::Server::Cluster->new(
		name => $name,
		prefix => $ENV{STOCK_PREFIX},
		scratch => Uncontended::Sys::Scratch->new)->start(@settings);
}

sub eventually ($test)
{
	for (1 .. 6000)
	{
		return 1 if $test->();
		sleep 0.02;
	}
	return 0;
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
