package Uncontended::Compare::Waits;

# What a server's sessions wait for while a piece of work runs.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp              ();
use List::Util              qw(sum0);
use Uncontended::Sys::Files qw(read_file);

our @EXPORT_OK = qw(sample_waits);

# Running sessions count as "CPU", so that the shares have a denominator.
my $sampler = <<'END';
SELECT 'sample ' || coalesce(wait_event_type || ':' || wait_event, 'CPU')
FROM pg_stat_activity
WHERE state = 'active' AND pid <> pg_backend_pid()
  AND application_name <> 'psql' AND backend_type = 'client backend'
\watch interval=0.01 count=COUNT
END

# Returns { event => share of the samples }.  Sampling ends by itself a while
# after $seconds, in case we are killed.
sub sample_waits ($server, $seconds, $work)
{
	my $samples = File::Temp->new;
	my $pid =
	  $server->spawn_sql($sampler =~ s/COUNT/int 100 * ($seconds + 30)/er,
		$samples);
	my $ok = eval { $work->(); 1 };
	my $error = $@;
	my %count;

	kill 'TERM', $pid;
	waitpid $pid, 0;
	die $error unless $ok;

	$count{$_}++ for read_file("$samples") =~ /^sample (.+)$/mg;
	my $total = sum0(values %count);
	return { map { $_ => $count{$_} / $total } keys %count };
}

1;
