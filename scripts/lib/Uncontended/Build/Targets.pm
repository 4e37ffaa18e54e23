package Uncontended::Build::Targets;

# The work behind ./configure and the make targets that handle the stack.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use Exporter 'import';
use File::Temp                ();
use Uncontended::Stack::Apply qw(apply_stack unapply_stack);
use Uncontended::Build::Tree;
use Uncontended::Build::Choices
  qw(choices configure_options parse_choices chosen_patches save_choices);
use Uncontended::Sys::Command  qw(fail);
use Uncontended::Sys::Files    qw(read_if_there user_path);
use Uncontended::Build::Debian qw(guide_package);
use Uncontended::Build::Deps   qw(require_packages);
use Uncontended::Stack::Edit
  qw(edit_stack export_stack repin_stack has_unexported_work);
use Uncontended::Build::Install   qw(install_server);
use Uncontended::Build::Like      qw(options_like);
use Uncontended::Build::Toolchain qw(toolchain);
use Uncontended::Stack::Merge     qw(merged_patches);
use Uncontended::Build::Prefixes  qw(check_series);
use Uncontended::Stack::Project
  qw(builds_are_ours clean_builds known_releases minor_of other_release pin release root);
use Uncontended::Stack::Tarball qw(tarball_release unpack_tarball);

our @EXPORT_OK = qw(run_target);

# What is untested about the release that is built, or out of date.
sub say_release ()
{
	my ($ours, $newest) = map { $_->{version} } release(),
	  (known_releases())[-1];
	my $name = "postgresql-$newest.tar.bz2";

	say "Note: PostgreSQL $ours is not the pin, which is ", pin()->{version},
	  '. Nobody has tested the patches on it; run "make check-world".'
	  if other_release();
	print <<"END" if minor_of($newest) > minor_of($ours);
Warning: this is PostgreSQL $ours, and lacks the fixes of $newest, which may include
security fixes. To build that, on which the patches are untested, download
https://ftp.postgresql.org/pub/source/v$newest/$name and add
--tarball=$name to your ./configure command.
END
	return;
}

# Returns the later release that a tarball holds, if it is not the pin.
sub accept_tarball ($file, @patches)
{
	my $release = tarball_release($file);
	my $dir = File::Temp->newdir;

	return if $release->{version} eq pin()->{version};
	unpack_tarball($file, "$dir");
	merged_patches("$dir", @patches);
	say
	  "No hash of ours vouches for it. Check its SHA-256 yourself: $release->{sha256}"
	  unless $release->{is_known};
	return $release;
}

sub configure (@args)
{
	my $choices = parse_choices(@args);
	my $options = $choices->{options};

	unshift @$options, options_like($_, @$options)
	  for delete $choices->{like} // ();
	require_packages('build', @$options);
	toolchain(map { /\ACC=(.*)/s } configure_options(@$options))
	  if $choices->{pgo};
	$choices->{release} =
	  accept_tarball($choices->{tarball}, chosen_patches($choices))
	  if $choices->{tarball};
	save_choices($choices);
	say "Ready. \"make\" builds; \"make install\" fills $choices->{prefix}.";
	say_release();
	return;
}

sub build ($name = '')
{
	fail("there is no build \"$name\"", 'See --help.')
	  if $name !~ /\A(?:stock|patched)(?:-plain|-pgo)?\z/;
	my $prefix = Uncontended::Build::Tree->named($name)->installed;

	say "Up to date: $prefix";
	say 'Note: edit/ has work that is not in this build; see "make export".'
	  if $name =~ /\Apatched/ && has_unexported_work();
	say_release();
	return;
}

sub install ()
{
	my $built = root() . '/build/patched';

	# Under sudo, leave the user's build tree alone.
	Uncontended::Build::Tree->named('patched')->installed
	  if builds_are_ours();
	fail('there is no build to install', 'Run "make" first, without sudo.')
	  unless -d $built;
	fail(
		'build/patched is from before --with-pgo',
		'Run "make" first, without sudo.')
	  if choices()->{pgo}
	  && (read_if_there("$built/share/optimisation") // '') !~ /guided/;
	install_server($built,
		(length $ENV{DESTDIR} ? user_path($ENV{DESTDIR}) : '')
		  . choices()->{prefix});
	say_release();
	return;
}

sub path_in ($variable)
{
	fail("$variable is not set", "Add $variable=PATH to the make command.")
	  unless length $ENV{$variable};
	return user_path($ENV{$variable});
}

my %verbs = (
	configure => \&configure,
	build => \&build,
	install => \&install,
	apply =>
	  sub () { apply_stack(path_in('PGSRC'), $ENV{MERGE}, chosen_patches()) },
	unapply => sub () { unapply_stack(path_in('PGSRC'), chosen_patches()) },
	edit => \&edit_stack,
	export => \&export_stack,
	repin => sub () { repin_stack(path_in('TARBALL')) },
	'check-series' => \&check_series,
	'guide-deb' =>
	  sub () { guide_package(path_in('PGSRC')) if choices()->{pgo} },
	clean => \&clean_builds);

sub run_target ($name = '', @args)
{
	my $verb = $verbs{$name}
	  // fail("there is no target \"$name\"", 'See --help.');

	$verb->(@args);
	return 0;
}

1;
