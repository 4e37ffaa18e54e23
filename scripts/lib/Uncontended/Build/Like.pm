package Uncontended::Build::Like;

# ./configure --like: the options of a server that someone else built.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use List::Util                  qw(any uniq);
use Text::ParseWords            qw(shellwords);
use Uncontended::Stack::Project qw(pin);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Run       qw(run);

our @EXPORT_OK = qw(options_like);

# The options that decide what a server can do, and which clusters it can open.
my %features = map { $_ => 1 }
  qw(blocksize bonjour bsd-auth cassert debug dtrace gssapi icu
  injection-points krb-srvnam ldap libcurl libedit-preferred libnuma liburing
  libxml libxslt llvm lz4 nls openssl ossp-uuid pam perl pgport python readline
  segsize segsize-blocks selinux ssl system-tzdata systemd tcl uuid
  wal-blocksize zlib zstd);

sub feature_of ($option)
{
	return $option =~ /\A--(?:with|without|enable|disable)-([\w-]+)/
	  ? $1 =~ s/\Aopenssl\z/ssl/r
	  : '';
}

# Why we cannot take an option; nothing if we can.
sub objection ($option)
{
	my $feature = feature_of($option);

	return 'we have time zones of our own'
	  if $option =~ /\A--with-system-tzdata=(.*)/s
	  && !(-d $1 && index($1, '/usr/share/') == 0);
	return if $features{$feature};
	return "that machine's tools and flags; give ./configure your own"
	  if $option =~ /\A\w+=|\A--(?:build|host|target)=/
	  || $feature =~ /\A(?:includes|libraries|libs|tclconfig)\z/;
	return 'our installation is one folder, which can move'
	  if $option =~ /\A--\w*(?:dir|prefix)=/ || $feature eq 'rpath';
	return 'they make no difference to a running server'
	  if $feature =~
	  /\A(?:depend.*|extra-version|gnu-ld|maintainer-mode|option-checking|silent-rules|tap-tests|thread-safety)\z/;
	return
		'not an option of PostgreSQL '
	  . int(pin()->{version})
	  . ' that we know';
}

# Print what is taken and what is not, and return the first.  The user's own
# options, @given, win.
sub options_like ($pg_config, @given)
{
	fail(
		"--like: $pg_config is not a program",
		"Name the server's pg_config, as in --like=/usr/lib/postgresql/18/bin/pg_config."
	) unless -f $pg_config && -x _;
	my ($version, $line) = split /\n/,
	  run([ $pg_config, qw(--version --configure) ]), 2;

	fail(
		"--like: $pg_config is not a pg_config",
		"Name the one beside the server's postgres."
	) unless ($version // '') =~ /\APostgreSQL (\d+)/;
	say
	  "Note: that is $version, whose clusters need pg_upgrade to come to ours."
	  if $1 != int pin()->{version};
	say
	  'Note: it records no options. One built with Meson never does; pg_preflight finds what a cluster needs.'
	  if $line !~ /\S/;

	my (@taken, %left);
	for my $option (uniq shellwords($line))
	{
		my ($why) = objection($option);

		next if !$why && any { feature_of($_) eq feature_of($option) } @given;
		push @{ $why ? $left{$why} //= [] : \@taken },
		  $why ? $option =~ s/=.*//sr : $option;
	}
	say "Taken from $pg_config: @taken" if @taken;
	say "Not matched ($_): ", join ' ', uniq @{ $left{$_} }
	  for sort keys %left;
	return @taken;
}

1;
