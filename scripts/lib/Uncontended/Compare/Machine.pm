package Uncontended::Compare::Machine;

# What a result was measured on.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use POSIX                   qw(uname);
use Uncontended::Sys::Files qw(decode_bytes read_if_there sha256_file);
use Uncontended::Sys::Run   qw(cpu_count try_run);

our @EXPORT_OK = qw(describe_machine describe_sides);

sub output_of (@command)
{
	my (undef, $out) = try_run(\@command);

	return $out =~ s/\s+\z//r;
}

sub file_system ($dir)
{
	return unless defined $dir;
	return output_of(qw(df --output=fstype), $dir) =~ /\n(\S+)/
	  ? $1
	  : 'unknown';
}

sub describe_machine ($plan)
{
	my ($cpu) =
	  (read_if_there('/proc/cpuinfo') // '') =~ /^model name\s*: (.*)/m;
	my ($kb) =
	  (read_if_there('/proc/meminfo') // '') =~ /^MemTotal:\s*(\d+)/m;

	return {
		cpu => $cpu // (uname)[4],
		cpus => 0 + cpu_count(),
		memory_gb => $kb && int($kb / 1024**2 + 0.5),
		kernel => join(' ', (uname)[ 0, 2, 4 ]),
		data_on => scalar file_system($plan->{data_dir}),
		wal_on => scalar file_system($plan->{wal_dir}),
	};
}

sub describe_build ($prefix)
{
	return (
		(   map { $_ => output_of("$prefix/bin/pg_config", "--$_") }
			  qw(cc cflags configure)),
		patches =>
		  [ split /\n/, read_if_there("$prefix/share/patches") // '' ],
		sha256 => join(' ',
			map { sha256_file($_) }
			grep { -f } map { "$prefix/bin/$_" } qw(postgres pgbench)));
}

sub describe_sides ($rig)
{
	my %sides;

	for my $side (qw(base test))
	{
		my $server = $rig->server($side);
		my $prefix = $rig->{plan}{$side}{prefix};

		$sides{$side} = {
			version => $server->sql('SELECT version()'),
			settings => decode_bytes(
				$server->sql(
					q{SELECT coalesce(json_object_agg(name, current_setting(name)), '{}')
					  FROM pg_settings
					  WHERE name IN ('fsync', 'synchronous_commit', 'debug_assertions')
					     OR source = 'configuration file' AND name !~ 'socket|conninfo|command'}
				)),
			$prefix ? describe_build($prefix) : (),
		};
		say
		  "Warning: the $side server has assertions on, which distorts timings"
		  if $sides{$side}{settings}{debug_assertions} eq 'on';
	}
	return \%sides;
}

1;
