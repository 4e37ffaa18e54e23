package Uncontended::Server::Preflight::Files;

# What a cluster's files say, without a server.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Basename qw(dirname);
use File::Spec;
use Uncontended::Server::Config qw(read_config start_options);
use Uncontended::Server::Origin qw(config_places running_server);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(read_file read_if_there);
use Uncontended::Sys::Run       qw(run);

our @EXPORT_OK = qw(control_data read_cluster);

sub control_data ($prefix, $data)
{
	my $out = run([ "$prefix/bin/pg_controldata", $data ]);

	fail(
		"the control file of $data is damaged",
		'Restore the cluster from a backup.'
	) if $out =~ /CRC checksum does not match/;
	return { $out =~ /^(.+?): +(.*)$/mg };
}

sub file_settings ($file)
{
	return
	  map { +{ %$_, where => "$_->{file}:$_->{line}" } }
	  -e $file ? read_config($file) : ();
}

sub value_of ($name, @settings)
{
	return (map { $_->{value} } grep { $_->{name} eq $name } @settings)[-1];
}

# Where a running server listens, as { host, port }.
sub server_in ($data)
{
	my (undef, undef, undef, $port, $socket, $address) = running_server($data)
	  or return;

	return {
		port => $port,
		host => length $socket
		? ($socket =~ /\A\@/ ? $socket : File::Spec->rel2abs($socket, $data))
		: ($address // '') =~ s/\A(?:\*|0\.0\.0\.0|::)\z/localhost/r
	};
}

# Debian keeps the configuration in another folder, and either may be named.
# Returns { data, version, owner, server, program, settings, hba, gaps }.
sub read_cluster ($dir)
{
	fail(
		"cannot enter $dir",
		"Name a data directory, and run this as root or as the cluster's owner."
	) unless -d $dir && -r _ && -x _;

	my $named =
	  -e "$dir/PG_VERSION"
	  ? undef
	  : value_of(data_directory => file_settings("$dir/postgresql.conf"));
	my $data = File::Spec->rel2abs($named // $dir, $dir);

	fail(
		"$data is not a data directory that can be read",
		'Name the folder that holds PG_VERSION.'
	) unless -r "$data/PG_VERSION" && -d "$data/global";

	my @options =
	  map { +{ %$_{qw(name value)}, where => 'the command line' } }
	  start_options($data);
	my ($program) =
	  (read_if_there("$data/postmaster.opts") // '') =~ m{\A(/.*?)(?: "|$)};
	my ($config) = grep { defined && -e } $named && "$dir/postgresql.conf",
	  config_places($data), "$data/postgresql.conf";
	my @settings = (
		(   map { file_settings($_) } $config // (),
			"$data/postgresql.auto.conf"),
		@options);
	my %last = map { $_->{file} ? ($_->{name} => $_) : () } @settings;

	# The next start may have another command line, so that replaces no line.
	$_->{replaced} = $last{ $_->{name} } != $_
	  for grep { $_->{file} } @settings;

	my $hba =
	  File::Spec->rel2abs(value_of(hba_file => @settings) // 'pg_hba.conf',
		$config ? dirname($config) : $data);
	my $uid = (stat $data)[4];

	return {
		data => $data,
		version => read_file("$data/PG_VERSION") =~ s/\s+//gr,
		owner => $uid ? scalar getpwuid $uid : undef,
		server => scalar server_in($data),
		settings => \@settings,
		program => $program,
		hba => $hba,
		gaps => [
			$config
			? ()
			: 'the settings: there is no postgresql.conf; name the folder that holds it'
		],
	};
}

1;
