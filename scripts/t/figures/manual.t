# The generated parts of the manual are fresh, and only they hold figures.

use v5.26;
use strict;
use warnings;
use experimental 'signatures';

use FindBin qw($RealBin);
use lib "$RealBin/../../lib", "$RealBin/../lib";

use File::Basename qw(dirname);
use File::Find     qw(find);
use Test::More;
use Uncontended::Figures::Manual qw(generated_pages);
use Uncontended::Stack::Project  qw(root);
use Uncontended::Stack::Series   qw(series);
use Uncontended::Sys::Files      qw(read_file);

sub files_under ($dir, $pattern)
{
	my @files;

	find(
		{ no_chdir => 1, wanted => sub () { push @files, $_ if /$pattern/ } },
		root() . "/$dir");
	return @files;
}

my @warnings;
my %pages = do
{
	local $SIG{__WARN__} = sub ($text) { push @warnings, $text };
	generated_pages();
};
is("@warnings", '', 'no value is missing from a generated part');
ok(read_file($_) eq $pages{$_}, "$_ is fresh")
  or diag 'Run "make docs".'
  for sort keys %pages;

my @settings =
  sort map { $_->{text} =~ /^\+\s*\{"(uncontended\.\w+)", PGC_/mg } series();
my $reference = $pages{ root() . '/docs/settings.md' };

ok(scalar @settings, 'the patches define settings');
is_deeply([ sort $reference =~ /^### (\S+)/mg ],
	\@settings, 'the reference has each once, and no other');
unlike($reference, qr/<[\w\/]|&\w+;/, 'and no SGML is left in it');
is(readlink root() . '/README', 'README.md', 'README is a link');

sub leads_somewhere ($page, $link)
{
	my ($file, $anchor) = split /#/, $link;
	my $target = $file ? dirname($page) . "/$file" : $page;

	return -e $target
	  && (!$anchor
		|| grep { $anchor eq lc =~ s/[^\w -]//gr =~ tr/ /-/r }
		read_file($target) =~ /^#+ (.+)/mg);
}

for my $page ((map { root() . "/$_.md" } qw(README SECURITY)),
	files_under('docs', qr/\.md\z/))
{
	my $text = read_file($page);
	my @broken =
	  grep { !leads_somewhere($page, $_) } $text =~ /\]\((?!http)([^)]+)/g;

	is("@broken", '', "the links of $page lead somewhere");
	unlike(
		$text =~ s/^<!-- generated.*?^<!-- end -->//gmsr,
		qr/\d\.\d\d \(\d/,
		'and no ratio is typed by hand');
}
unlike(
	read_file($_),
	qr{"(?:prefix|client|file|setup_file)":"/},
	"$_ has relative paths") for files_under('figures', qr/\.json\z/);

done_testing();
