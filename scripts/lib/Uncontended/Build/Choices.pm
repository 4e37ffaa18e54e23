package Uncontended::Build::Choices;

# What ./configure records, and the options PostgreSQL's configure gets.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use JSON::PP;
use List::Util                  qw(any);
use Uncontended::Sys::Command   qw(fail);
use Uncontended::Sys::Files     qw(user_path write_file);
use Uncontended::Stack::Project qw(choices_file saved_choices);
use Uncontended::Sys::Run       qw(find_program try_run);
use Uncontended::Stack::Series  qw(series subject_patches subjects);

our @EXPORT_OK =
  qw(choices chosen_patches parse_choices save_choices configure_options
  DEFAULT_PREFIX);

sub DEFAULT_PREFIX () { return '/usr/local/pg-uncontended' }

my @compiler_variables = qw(CC CFLAGS CPPFLAGS LDFLAGS LIBS PKG_CONFIG_PATH);
my $json = JSON::PP->new->canonical->pretty->latin1;

sub known_subjects (@subjects)
{
	my @known = subjects();

	for my $subject (@subjects ? @subjects : '')
	{
		fail(
			"--with-patches: there is no subject \"$subject\"",
			'Choose from ' . join(',', @known) . '.'
		) unless any { $_ eq $subject } @known;
	}
	return @subjects;
}

# The series, or the subjects that the user chose and what those need of "base".
sub chosen_patches ($choices = choices())
{
	my $subjects = $choices->{patches} // return series();

	return subject_patches(known_subjects(@$subjects));
}

# Turn ./configure's arguments into { prefix, tarball, patches, pgo, like,
# options }.
sub parse_choices (@args)
{
	my %choices = (
		prefix => DEFAULT_PREFIX,
		options => [
			map  { "$_=$ENV{$_}" }
			grep { defined $ENV{$_} } @compiler_variables
		]);

	while (defined(my $arg = shift @args))
	{
		if ($arg =~ /\A--(prefix|tarball|like)(?:=(.*))?\z/s)
		{
			my ($name, $value) = ($1, $2 // shift @args);

			fail("--$name has no value", "Write --$name=PATH.")
			  unless length $value;
			$choices{$name} =
			  $name eq 'like' && $value !~ m{/} && find_program($value)
			  || user_path($value);
		}
		elsif ($arg =~ /\A--with-patches(?:=(.*))?\z/s)
		{
			$choices{patches} = [ known_subjects(split /\s*,\s*/, $1 // '') ];
		}
		elsif ($arg =~ /\A--with(out)?-pgo\z/)
		{
			$choices{pgo} = $1 ? 0 : 1;
		}
		elsif ($arg =~
			/\A--(exec-prefix|(?:bin|lib|include|data|dataroot)dir)\b/)
		{
			fail(
				"--$1 would split the installation, and ours is one folder",
				'Use --prefix, or "make apply PGSRC=dir" and configure that tree.'
			);
		}
		elsif ($arg =~ /\A(?:--\w|[A-Z_]\w*=)/)
		{
			push @{ $choices{options} }, $arg;
		}
		else
		{
			fail("\"$arg\" is not an option", 'See "./configure --help".');
		}
	}
	return \%choices;
}

sub save_choices ($choices)
{
	write_file(choices_file(), $json->encode($choices));
	return;
}

sub choices ()
{
	return saved_choices() // parse_choices();
}

# The user's options, after ours so that theirs win.
sub configure_options (@theirs)
{
	my %library = (icu => 'icu-i18n', lz4 => 'liblz4', zstd => 'libzstd');
	my @ours = ('--prefix=' . DEFAULT_PREFIX, '--enable-depend');

	push @ours, '--with-ssl=openssl'
	  unless any { /\A--with(?:out)?-(?:open)?ssl\b/ } @theirs;
	for my $name (sort keys %library)
	{
		my ($present) = try_run([ qw(pkg-config --exists), $library{$name} ]);
		push @ours, $present ? "--with-$name" : "--without-$name";
	}

	my ($cc) = reverse map { /\ACC=(.*)/s } @theirs;
	$cc //= find_program('gcc') ? 'gcc' : 'cc';
	return (
		@ours,
		(   map  { s/\A--without-ssl\z/--without-openssl/r }
			grep { !/\ACC=/ } @theirs),
		"CC=$cc");
}

1;
