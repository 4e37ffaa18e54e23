package Uncontended::Sys::Cpu;

# The CPUs that we may use, and who has used them.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util              qw(min sum0);
use POSIX                   qw(ceil sysconf _SC_CLK_TCK);
use Time::HiRes             qw(time);
use Uncontended::Sys::Files qw(names_in read_file);

our @EXPORT_OK = qw(cpu_count cpu_quota machine_times children_of
  process_usage reaped_seconds);

# Processes come and go while we read about them.
sub peek ($path)
{
	open my $in, '<', $path or return '';
	my $text = do { local $/ = undef; <$in> };
	close $in;
	return $text // '';
}

sub allowed_cpus ()
{
	my ($list) =
	  read_file('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\S+)/m;
	my %online = map { $_ => 1 } read_file('/proc/stat') =~ /^cpu(\d+) /mg;

	return
	  grep { $online{$_} } map { /(\d+)-(\d+)/ ? $1 .. $2 : $_ } split /,/,
	  $list;
}

# The tightest quota, in CPUs, of a process's control groups and their parents.
sub cpu_quota ($groups = peek('/proc/self/cgroup'), $root = '/sys/fs/cgroup')
{
	my @quotas;

	for my $path ($groups =~ /^\d+:(?:|(?:\w+,)*cpu(?:,\w+)*):(.*)/mg)
	{
		my @steps = split m{/}, $path;

		for my $dir (map { join '/', @steps[ 0 .. $_ - 1 ] } 0 .. @steps)
		{
			my $v1 = join '',
			  map { peek("$root/cpu$dir/cpu.cfs_${_}_us") } qw(quota period);

			push @quotas,
			  map { /\A(\d+)\s(\d+)/ ? $1 / $2 : () }
			  peek("$root$dir/cpu.max"), $v1;
		}
	}
	return min @quotas;
}

sub cpu_count ()
{
	my @cpus = allowed_cpus();

	return min(scalar @cpus, ceil(cpu_quota() // scalar @cpus));
}

# Running totals of CPU seconds on our CPUs: all that there were, those that
# the hypervisor stole, and those that processes used.  The last come from the
# idle time, which the kernel measures, while it only samples the busy time.
sub machine_times ()
{
	state @cpus = allowed_cpus();
	my %line = read_file('/proc/stat') =~ /^cpu(\d+) (.*)/mg;
	my @rows = map { [ split ' ' ] } @line{@cpus};
	my $total = sub (@columns) {
		return sum0(map { @$_[@columns] } @rows) / sysconf(_SC_CLK_TCK);
	};
	my $all = @cpus * time;

	return {
		capacity_s => $all,
		steal_s => $total->(7),
		busy_s => $all - $total->(3 .. 7)
	};
}

sub children_of ($pid)
{
	return split ' ', peek("/proc/$pid/task/$pid/children");
}

# The CPU seconds and the context switches of a live process's threads.
sub process_usage ($pid)
{
	my @threads = grep { @$_ }
	  map { [ split ' ', peek("/proc/$pid/task/$_/schedstat") ] }
	  names_in("/proc/$pid/task");

	return (
		sum0(map { $_->[0] } @threads) / 1e9,
		sum0(map { $_->[2] } @threads));
}

# The CPU seconds of the children that a process has waited for.
sub reaped_seconds ($pid)
{
	my @fields = split ' ', peek("/proc/$pid/stat") =~ s/.*\) //sr;

	return sum0(map { $_ // 0 } @fields[ 13, 14 ]) / sysconf(_SC_CLK_TCK);
}

1;
