package Uncontended::Compare::Room;

# Whether the machine has room for a workload's clusters, and where.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                  qw(max min sum0);
use Uncontended::Server::Origin qw(origin_files);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Run       qw(run);
use Uncontended::Sys::Scratch;

our @EXPORT_OK =
  qw(WAL_BUDGET WAL_POOL WAL_POOL_LIMIT COPY_LIMIT check_open_files choose_folders);

my $MB = 1024 * 1024;

## no critic (ProhibitConstantPragma)

# The WAL that one run should write at most.  Our clusters keep a little more
# than this in recycled segments, because a new segment is several times slower
# to fill, and the faster side of a timed run would meet more of them.  Where
# even the shortest run writes more, they keep more, up to a limit.
use constant WAL_BUDGET => 1024 * 1024**2;
use constant WAL_POOL => 1200 * 1024**2;
use constant WAL_POOL_LIMIT => 3 * WAL_POOL;

# The largest database that is copied, or read into the buffers, between runs.
use constant COPY_LIMIT => 1024 * 1024**2;

sub check_open_files ($sessions)
{
	my $limit = run([ 'sh', '-c', 'ulimit -Hn' ]) =~ s/\s+//r;
	my $needed = $sessions + 50;

	fail(
		"$sessions clients need $needed open files, and the limit is $limit",
		'Raise the hard limit ("ulimit -Hn"), or use fewer clients.'
	) if $limit =~ /\A\d+\z/ && $limit < $needed;
	return;
}

sub size_of (@paths)
{
	return @paths
	  && 1024 * sum0(run([ qw(du -skL --), @paths ]) =~ /^(\d+)\t/mg);
}

# The bytes of data and of WAL that one cluster may come to hold.  Loading
# writes as much WAL as data, and only max_wal_size makes the server recycle it.
sub needs ($plan, $workload)
{
	my $from = $plan->{from};
	my @dumps =
	  grep { defined && -e } map { $_->{file} } @{ $workload->{setups} };
	my $copied = size_of($from ? origin_files($from) : ());
	my $copied_wal = size_of($from ? "$from/pg_wal/" : ());
	my $loaded = $plan->{scale} * 20 * $MB + 2 * size_of(@dumps);
	my $data = $copied + $loaded + 200 * $MB;
	my $wal = min($loaded, 8192 * $MB);

	$data += $data if $workload->{keeps_changes} && $data < COPY_LIMIT;
	return ($data, max(WAL_POOL, $wal, $copied_wal) + 200 * $MB);
}

# Returns the folders for the data and the WAL of this many clusters.  WAL goes
# on tmpfs if it fits there, so that the disk's speed does not hide the server's.
sub choose_folders ($plan, $workload, $clusters)
{
	my ($data, $wal) = map { $clusters * $_ } needs($plan, $workload);
	my $data_dir = $plan->{data_dir} // '/var/tmp';
	my $wal_dir = $plan->{wal_dir} // (
		!$workload->{wal_on_disk}
		  && Uncontended::Sys::Scratch::free_space('/dev/shm') > 2 * $wal
		? '/dev/shm'
		: $data_dir);
	my %needed;

	for ([ $data_dir, $data ], [ $wal_dir, $wal ])
	{
		my ($dir, $bytes) = @$_;
		my $cure = 'Name another folder with --data-dir or --wal-dir.';

		fail("there is no folder $dir", $cure) unless -d $dir;
		my $needed = $needed{ (stat $dir)[0] } += $bytes;
		my $free = Uncontended::Sys::Scratch::free_space($dir);

		fail(
			sprintf(
				'%s has %d MB free, and the clusters need %d MB',
				$dir,
				$free / $MB,
				$needed / $MB),
			$cure) if $free < $needed;
	}
	return ($data_dir, $wal_dir);
}

1;
