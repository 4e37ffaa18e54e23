package Uncontended::Compare::Machine;

# What a result was measured on.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                      qw(uniq);
use POSIX                           qw(uname);
use Uncontended::Server::Config     qw(read_config);
use Uncontended::Server::FlushDelay qw(flush_ms);
use Uncontended::Sys::Command       qw(fail);
use Uncontended::Sys::Cpu           qw(cpu_count);
use Uncontended::Sys::Files
  qw(decode_bytes read_file read_if_there sha256_file);
use Uncontended::Sys::Run     qw(try_run);
use Uncontended::Sys::Secrets qw(holds_secret);

our @EXPORT_OK = qw(describe_machine describe_sides describe_cell);

# Settings whose values may hold a secret, and are never shown.
my $hidden = qr/conninfo|command|password|passphrase|secret|token|key/i;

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

# $folders has the { data_dir } and the { wal_dir }, if there are any.
sub describe_machine ($folders)
{
	my ($cpu) = read_file('/proc/cpuinfo') =~ /^model name\s*: (.*)/m;
	my ($kb) = read_file('/proc/meminfo') =~ /^MemTotal:\s*(\d+)/m;

	return {
		cpu => $cpu // (uname)[4],
		cpus => 0 + cpu_count(),
		memory_gb => int($kb / 1024**2 + 0.5),
		kernel => join(' ', (uname)[ 0, 2, 4 ]),
		data_on => scalar file_system($folders->{data_dir}),
		wal_on => scalar file_system($folders->{wal_dir}),
	};
}

sub describe_build ($prefix)
{
	return (
		(   map { $_ => output_of("$prefix/bin/pg_config", "--$_") }
			  qw(cc cflags configure)),
		optimisation => (read_if_there("$prefix/share/optimisation") // '')
		  =~ s/\s+//r || 'unknown',
		patches =>
		  [ split /\n/, read_if_there("$prefix/share/patches") // '' ],
		sha256 => join(' ',
			map { sha256_file($_) }
			grep { -f } map { "$prefix/bin/$_" } qw(postgres pgbench)));
}

sub shown (%settings)
{
	return map {
		$_ => /$hidden/ || holds_secret($settings{$_})
		  ? '***'
		  : $settings{$_}
	} keys %settings;
}

sub settings_in_force ($server)
{
	my $all = decode_bytes(
		$server->admin->sql(
			q{SELECT coalesce(json_object_agg(name, current_setting(name)), '{}')
		  FROM pg_settings
		  WHERE name IN ('fsync', 'synchronous_commit', 'debug_assertions', 'max_connections')
		     OR source IN ('configuration file', 'command line') AND name !~ 'socket|conninfo|command|_file$'}
		));

	return { shown(%$all) };
}

sub describe_sides ($rig)
{
	my %sides;

	for my $side (qw(base test))
	{
		my $server = $rig->server($side);
		my $prefix = $rig->{plan}{$side}{prefix};

		$sides{$side} = {
			version => $server->admin->sql('SELECT version()'),
			settings => settings_in_force($server),
			$prefix ? describe_build($prefix) : (),
		};
		say
		  "Warning: the $side server has assertions on, which distorts timings"
		  if $sides{$side}{settings}{debug_assertions} eq 'on';
	}
	return \%sides;
}

sub settings_note ($title, %settings)
{
	my %shown = shown(%settings) or return;

	return "$title: " . join ', ', map { "$_=$shown{$_}" } sort keys %shown;
}

sub server_notes ($rig, $side, $cell)
{
	my ($server, $data) = ($rig->server($side), $rig->data($side));
	my @notes =
	  $data && !$data->is_put_back
	  ? 'what a script writes is not put back between runs; a FILE.reset.sql can do that'
	  : ();

	push @notes,
	  "the $server->{name} side is reached through a pooler in $server->{pool_mode} mode"
	  if $server->{pool_mode};
	return @notes unless $server->is_ours;

	my %overridden = $server->overridden(%{ $cell->{settings} },
		%{ $rig->{plan}{$side}{settings} });
	my %altered = map { @$_{qw(name value)} }
	  read_config("$server->{data}/postgresql.auto.conf");

	delete @altered{ keys %overridden };
	return @notes,
	  settings_note('set at its last start or by ALTER SYSTEM', %altered),
	  settings_note('overridden, and so not in force', %overridden);
}

sub describe_wal ($rig)
{
	my $delay = $rig->{workload}{flush_delay};
	my %ms = map { $_ => flush_ms($rig->server($_)) }
	  grep { $rig->server($_)->is_ours } qw(base test);

	for my $side (grep { $delay && $ms{$_} < 0.9 * $delay } sort keys %ms)
	{
		fail(
			"a flush on the $side side takes $ms{$side} ms, in spite of the delay of $delay ms",
			'Leave fsync on, and let TMPDIR be a folder from which programs may run; or give --flush-delay 0.'
		);
	}
	return {
		on => scalar file_system($rig->{wal_dir}),
		flush_ms => \%ms,
		$delay ? (delay_ms => $delay) : ()
	};
}

# What a cell ran under that its plan does not say: { notes, wal }.
sub describe_cell ($rig, $cell)
{
	return {
		notes => [
			uniq $rig->{setup}->notes,
			map { server_notes($rig, $_, $cell) } qw(base test)
		],
		$rig->{wal_dir} ? (wal => describe_wal($rig)) : (),
	};
}

1;
