# We count the CPUs that we may use, not those of the machine.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use File::Temp ();
use Test::More;
use Uncontended::Sys::Cpu   qw(cpu_quota);
use Uncontended::Sys::Files qw(read_file write_file);
use Uncontended::Sys::Run   qw(run);

my ($cpu) = read_file('/proc/self/status') =~ /^Cpus_allowed_list:\s*(\d+)/m;
is( run([
			qw(taskset -c), $cpu, $^X, "-I$RealBin/../../lib",
			'-MUncontended::Sys::Cpu=cpu_count',
			'-e', 'print cpu_count'
		]),
	1,
	'under taskset');

my $root = File::Temp->newdir;
write_file("$root/a/cpu.max", "150000 100000\n");
write_file("$root/a/b/cpu.max", "max 100000\n");
write_file("$root/cpu/c/cpu.cfs_quota_us", "300000\n");
write_file("$root/cpu/c/cpu.cfs_period_us", "100000\n");
is(cpu_quota("0::/a/b\n", "$root"), 1.5, "under a parent group's quota");
is(cpu_quota("3:cpuset:/a\n2:cpu,cpuacct:/c\n", "$root"),
	3, 'with the first version of control groups');
is(cpu_quota("0::/\n", "$root"), undef, 'and with no quota');

done_testing();
