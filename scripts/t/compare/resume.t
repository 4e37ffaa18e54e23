# Interruptions, and going on from a folder.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use CompareRun
  qw(compare compare_command eventually leftovers refused report results resume script tmp works);
use File::Temp ();
use JSON::PP   ();
use Test::More;
use Time::HiRes             qw(sleep);
use Uncontended::Sys::Cpu   qw(children_of);
use Uncontended::Sys::Files qw(read_file write_file);
use Uncontended::Sys::Run   qw(spawn);

sub descendants ($pid)
{
	return map { ($_, descendants($_)) } children_of($pid);
}

sub alive (@pids)
{
	return grep {
		(eval { read_file("/proc/$_/stat") } // '') =~ /\) [^Z]/
	} @pids;
}

sub runs ($dir, $cell = 0)
{
	return @{ results($dir)->{cells}[$cell]{runs} // [] };
}

# It has too many rounds to finish, however slow the test is.
my @endless = (
	'--workload', script('one.sql', 'SELECT 1'),
	'--beside',
	script('idle.sql', ''),
	qw(--rounds 1000));
my $dir;

for my $signal (qw(INT KILL))
{
	($dir, my $command) = compare_command(@endless);
	my $pid = spawn($command, out => File::Temp->new);

	eventually(sub () { runs($dir) >= 2 });
	refused(
		[ @endless, '--out', $dir ],
		'another comparison',
		'a second comparison in the folder');
	refused(resume($dir), 'another comparison', 'or a --resume of it');

	my (@servers, @clients);
	eventually(
		sub () {
			kill 'CONT', $pid;
			sleep 0.03;
			kill 'STOP', $pid;
			@clients = descendants($pid);
			@servers = map {
				eval { read_file($_) =~ /\A(\d+)/ }
			} map { glob "$_/*/postmaster.pid" } leftovers();
			return @servers == 2 && grep {
				(eval { read_file("/proc/$_/cmdline") } // '') =~
				  /--log-prefix/
			} @clients;
		});
	kill $_, $pid for $signal, 'CONT';
	waitpid $pid, 0;
	ok(eventually(sub () { !leftovers() && !alive(@servers, @clients) }),
		"SIG$signal leaves nothing behind");
}

sub edit ($dir, $change)
{
	my $data = results($dir);

	$change->($data);
	write_file("$dir/results.json", JSON::PP->new->encode($data));
	return;
}

my @earlier = runs($dir);
my $rounds = @earlier + 2;
edit($dir, sub ($data) { $data->{plan}{rounds} = $rounds });
works(resume($dir), '--resume');
is_deeply([ (runs($dir))[ keys @earlier ] ],
	\@earlier, 'keeps the earlier runs');
is(scalar runs($dir), 2 * $rounds, 'and adds only the rest');

like(
	report(works(resume($dir, [qw(--rounds 1)]), '--resume --rounds')),
	qr/rounds added: 1 of/,
	'is reported');
is(scalar runs($dir), 2 * $rounds + 2, 'and adds that many');
works(
	resume($dir, [], PATH => '/nonexistent'),
	'a finished folder needs no programs');
like(read_file("$dir/report.html"), qr/install gnuplot/, 'not even gnuplot');

my $broken = compare(
	[
		'--workload', script('mend.sql', 'SELECT 1 / (:client_id - 1)'),
		'-c', '1,2'
	]);
refused(
	$broken,
	'division by zero',
	'a script that breaks in the second cell');
script('mend.sql', 'SELECT 2');
like(
	report(works(resume($broken->{dir}), 'runs once it is mended')),
	qr/changed before this cell was run \(mend.sql, 2 clients/,
	'in that cell alone');

$broken = compare(
	[
		'--workload', script('late.sql', 'TABLE t'),
		'--setup', script('make.sql', 'CREATE TABEL t ()')
	]);
refused($broken, 'make\.sql:1', 'a broken set-up');
script('make.sql', 'CREATE TABLE t ()');
works(resume($broken->{dir}), 'can be mended too');

# The first release's results, cut off in the middle of a pair, with our builds.
my $sides = results($dir)->{sides};
my $old = tmp() . '/old';
write_file("$old/results.json",
	read_file("$RealBin/../lib/released/results-1.0/results.json"));
edit(
	$old,
	sub ($data) {
		$data->{sides} = $sides;
		@{ $data->{plan} }{qw(data_dir wal_dir)} = (tmp()) x 2;
		$data->{plan}{base}{prefix} = $ENV{STOCK_PREFIX};
		$data->{plan}{test}{prefix} = $ENV{PATCHED_PREFIX};
		delete $data->{cells}[1]{summary};
		pop @{ $data->{cells}[1]{runs} };
	});
my $was = results($old);
like(
	report(works(resume($old), 'format 1 resumes')),
	qr/on cold sessions/,
	'by the method it began with');
is(results($old)->{format}, 2, 'and becomes format 2');
is_deeply(
	results($old)->{cells}[0],
	$was->{cells}[0],
	'with its finished cell as it was');
is(scalar runs($old, 1), 4, 'and the other complete');

done_testing();
