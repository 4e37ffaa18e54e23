# A scratch folder that lost its guardian too is cleared by the next one.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use File::Temp ();
use POSIX      ();
use Test::More;
use Uncontended::Sys::Account qw(give_to_runner);
use Uncontended::Sys::Files   qw(make_dir names_in write_file);
use Uncontended::Sys::Scratch;

my $parent = File::Temp->newdir(DIR => '/tmp');
chmod 0755, "$parent";

my $live = Uncontended::Sys::Scratch->new("$parent");
my $pid = fork // die "cannot fork: $!";
if ($pid == 0)
{
	my $doomed = Uncontended::Sys::Scratch->new("$parent");

	# After a reboot, a server's number can be anyone's.
	give_to_runner(make_dir($doomed->dir . '/base'));
	$doomed->file('base/postmaster.pid', getppid() . "\n");
	kill 'KILL', $doomed->{guardian};
	waitpid $doomed->{guardian}, 0;
	POSIX::_exit(0);
}
waitpid $pid, 0;

my $users = "$parent/pg-uncontended-source";
write_file("$users/README", 'not ours');
give_to_runner($users);
is(scalar(() = names_in("$parent")), 3, 'a folder is left behind');

my $next = Uncontended::Sys::Scratch->new("$parent");
is_deeply(
	[ map { "$parent/$_" } names_in("$parent") ],
	[ sort $users, $live->dir, $next->dir ],
	'the next clears it, and leaves those in use and those that are not ours'
);

done_testing();
